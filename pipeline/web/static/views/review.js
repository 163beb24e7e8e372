// Doubtful matches, for a person to confirm or reject.
// A pair keeps its place once it is ruled on, so a click or a key never lands on one that has slid under it.

import { get, latestOnly } from "../api.js";
import { h, notice, show, showEach } from "../dom.js";
import { rulingButton, sendRuling } from "../parts/corrections.js";
import { evidenceBars, failure } from "../parts/labels.js";
import { reviewPage, side } from "../parts/pairs.js";
import { duration, percent } from "../words.js";

const SHOWN = 20; // open pairs
const ASKED = 100;
const OUTCOMES = { same: "Confirmed", different: "Rejected", gone: "Settled elsewhere" };

const stateOf = (same) => (same === null ? "open" : same ? "same" : "different");
const keyOf = ({ earlier, later }) => `${earlier.tracklet_id}-${later.tracklet_id}`;

export function reviewView() {
  const [queue, end] = [h("div.queue"), h("div.end")];
  let ruled = []; // this person's verdicts, oldest first
  let pairs = []; // each has a doubt, a state ("open", or one of OUTCOMES), and our ruling as the server has `stored` it
  let current; // the pair that a key rules on
  let sending = 0;

  const load = latestOnly(
    (doubts) => doubts && (merge(doubts), draw()),
    (error) => show(end, failure(error)),
  );
  const refresh = () => load(get("review", { limit: ASKED }));

  function merge(doubts) {
    const latest = new Map(doubts.map((doubt) => [keyOf(doubt), doubt]));
    const oldest = doubts.length < ASKED ? 0 : doubts.at(-1).later.tracklet_id; // the answer says nothing of older ones
    for (const pair of pairs) {
      const doubt = latest.get(keyOf(pair.doubt));
      latest.delete(keyOf(pair.doubt));
      if (sending) continue; // the answer may be from before what is being sent
      if (doubt) Object.assign(pair, opened(doubt));
      else if (pair.state === "open" && pair.doubt.later.tracklet_id > oldest) pair.state = "gone";
    }
    const pointedAt = [...queue.children].findIndex((card) => card.matches(":hover"));
    const fixed = Math.max(pairs.indexOf(current), pointedAt);
    pairs = pairs.filter((pair, index) => pair.state !== "gone" || index <= fixed);
    const room = Math.max(0, SHOWN - pairs.filter(isOpen).length);
    pairs.push(...[...latest.values()].slice(0, room).map(opened));
    if (!current) moveOn();
  }

  const opened = (doubt) => ({ doubt, state: "open", stored: null });
  const isOpen = (pair) => pair.state === "open";
  const moveOn = () => (current = pairs.slice(pairs.indexOf(current) + 1).find(isOpen) ?? pairs.find(isOpen));

  function draw() {
    const pairOf = (doubt) => pairs.find((pair) => keyOf(pair.doubt) === keyOf(doubt));
    showEach(queue, pairs, ({ doubt, state }) => card(doubt, state, (same) => change(pairOf(doubt), same)));
    pairs.forEach((pair, index) => (queue.children[index].ariaCurrent = pair === current || null));
    show(end, !pairs.some(isOpen) && notice("Nothing to review", "Matches that could go either way appear here."));
  }

  /** Rule on a pair, or with null take that back. The page moves on at once, without waiting for the server. */
  async function change(pair, same) {
    pair.state = stateOf(same);
    current = pair;
    if (same !== null) (ruled.push(pair), moveOn());
    draw();
    sending += 1;
    await (pair.sent = Promise.resolve(pair.sent).then(() => send(pair, same)));
    sending -= 1;
    load(Promise.resolve()); // an answer that is on its way is out of date, and another will follow
  }

  /** It waits for the pair's last answer. An undo of a ruling that was refused would delete someone else's. */
  async function send(pair, same) {
    try {
      await sendRuling(pair.doubt.earlier.tracklet_id, pair.doubt.later.tracklet_id, same, pair.stored);
      pair.stored = same;
    } catch (error) {
      pair.state = error.status === 409 ? "gone" : stateOf(pair.stored);
      draw();
    }
  }

  const marked = () => queue.querySelector("[aria-current]");

  function onKey({ key, repeat }) {
    const same = { y: true, n: false, u: null }[key.toLowerCase()];
    if (same === undefined || repeat) return;
    if (same === null) {
      const last = ruled.findLast((pair) => pair.state === "same" || pair.state === "different");
      if (last) change(last, null);
    } else if (!current || !isOpen(current)) {
      (moveOn(), draw()); // someone else got there first, and the key was not meant for the next pair
    } else if (inSight(marked())) change(current, same);
    marked()?.scrollIntoView({ block: "nearest" });
  }

  /** Coming back to the view starts a fresh queue. */
  function update() {
    [pairs, ruled, current] = [[], [], null];
    show(queue);
    refresh();
  }

  const kbd = (key) => h("kbd", {}, key);
  const keys = [kbd("Y"), " confirms the marked pair, ", kbd("N"), " rejects it and ", kbd("U"), " undoes."];
  const intro = ["Your word outranks the matcher's, now and after any rematch. ", keys];
  return {
    element: reviewPage("Is it the same vehicle?", ["rulings", "All rulings"], intro, queue, end),
    update,
    refresh,
    onKey,
  };
}

/** Nobody rules on a pair that they have scrolled away from. */
function inSight(card) {
  const [own, page] = [card, card.closest(".page")].map((element) => element.getBoundingClientRect());
  const shown = Math.min(own.bottom, page.bottom) - Math.max(own.top, page.top);
  return shown > Math.min(own.height, page.height) / 2;
}

function card({ earlier, later, probability, travel_seconds, evidence }, state, change) {
  const now = earlier.vehicle_id === later.vehicle_id ? "stored as one vehicle" : "stored as two";
  const gap = travel_seconds < 0 ? "in view together" : `${duration(travel_seconds)} apart`;
  const outcome = [
    h("strong", {}, OUTCOMES[state]),
    state !== "gone" && rulingButton("button.small", "Undo", () => change(null)),
  ];
  const buttons = [
    rulingButton("button.primary.confirm", "Confirm", () => change(true)),
    rulingButton("button.reject", "Reject", () => change(false)),
  ];
  buttons.forEach((button) => (button.disabled = state !== "open"));
  const shown = (tracklet) => side(state === "gone" ? { ...tracklet, crops: 0 } : tracklet); // it may have been erased
  return h(
    `article.panel.doubt.${state}`,
    {},
    shown(earlier),
    shown(later),
    h(
      "div.verdict",
      {},
      h(
        "div.line",
        {},
        h("span.pill.warn", {}, percent(probability)),
        state === "open" ? h("span.quiet", {}, `${gap}, ${now}`) : outcome,
      ),
      evidenceBars(evidence),
      h("div.line", {}, buttons),
    ),
  );
}
