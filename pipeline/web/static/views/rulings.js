// Every ruling that people have made.

import { get, latestOnly } from "../api.js";
import { h, notice, show, showEach } from "../dom.js";
import { verdictPill, withdrawButton } from "../parts/corrections.js";
import { failure } from "../parts/labels.js";
import { reviewPage, side } from "../parts/pairs.js";
import { moment } from "../words.js";

const PAGE = 50;

export function rulingsView() {
  const [list, end] = [h("div.queue"), h("div.end")];
  let limit = PAGE;
  const more = h("button", { onclick: () => ((limit += 2 * PAGE), refresh()) }, "Show more");

  const load = latestOnly(
    (rulings) => {
      showEach(list, rulings.slice(0, limit), card);
      const none = !rulings.length && notice("No rulings yet", "Confirm or reject a match, and it is listed here.");
      show(end, rulings.length > limit ? more : none);
    },
    (error) => show(end, failure(error)),
  );
  const refresh = () => load(get("corrections", { limit: limit + 1 }));

  const intro = "The latest first. Withdraw one, and the matcher's word holds again.";
  return {
    element: reviewPage("Rulings", ["review", "Back to the queue"], intro, list, end),
    update: refresh,
    refresh,
  };
}

const card = (ruling) =>
  h(
    "article.panel.doubt.made",
    {},
    side(ruling.first),
    ruling.second ? side(ruling.second) : h("div"),
    h(
      "div.verdict",
      {},
      h(
        "div.line",
        {},
        verdictPill(ruling),
        h("time.quiet", {}, moment(ruling.made_at)),
        h("span.spacer"),
        withdrawButton(ruling),
      ),
    ),
  );
