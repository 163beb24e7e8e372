// Turning movements between lines, and crossings of each.

import { site } from "../api.js";
import { h, notice } from "../dom.js";
import { tally } from "../parts/chart.js";
import { downloads, reportButton } from "../parts/downloads.js";
import {
  askFigures,
  breakdownColumns,
  countsPanel,
  figuresView,
  longTable,
  noFootage,
  observedShare,
  panel,
  periodOf,
  timeColumns,
} from "../parts/figures-view.js";
import { breakdownFilters, classFilter } from "../parts/filters.js";
import { lineChip, turningMatrix } from "../parts/turns.js";
import { tabLink } from "../place.js";
import { period } from "../words.js";

const UNACCOUNTED =
  "A vehicle that was never out or never in crossed only that line. It was inside as the footage began or ended, " +
  "stopped there, or was lost on the way.";

export function movementsView() {
  const ask = async (scope, address) => (site.lines.length ? askFigures("movements", "crossings", scope, address) : {});
  return figuresView([classFilter(), breakdownFilters()], ask, draw);
}

function draw(answer) {
  const { totals, rows, question } = answer;
  if (!site.lines.length) {
    const editor = h("a", { href: tabLink("lines") }, "Draw them");
    return notice(
      "No lines yet",
      "Vehicles are counted over lines across the road, and from each to the next. ",
      editor,
      ".",
    );
  }
  if (!totals) return noFootage();
  const span = periodOf(totals);
  const kinds = ["direction", ...(question.by_class ? ["vehicle_class"] : [])];
  const series = (line, own) => ({
    label: lineChip(line),
    note: kinds
      .map((key) => tally(own, key))
      .filter(Boolean)
      .join(" · "),
    colour: "var(--accent)",
  });
  return h(
    "div.panels.halved",
    {},
    panel(
      "section.panel",
      "Turning counts",
      period(span.start, span.end),
      reportButton(question, span),
      turningMatrix(totals),
      h("p.quiet.note", {}, UNACCOUNTED),
    ),
    panel(
      rows === totals ? "section.panel" : "section.panel.detailed",
      "Movements",
      "from each line to the next",
      downloads("movements", question, periodOf(rows)),
      movementTable(rows, question),
    ),
    countsPanel("crossings", "line", answer, series),
  );
}

function movementTable(rows, question) {
  const route = ({ origin, destination }) =>
    h(
      "span.route",
      {},
      [origin, destination].map((name) => h("span.step", {}, lineChip(name))),
    );
  const columns = {
    Movement: route,
    ...breakdownColumns(rows, question),
    ">Vehicles": ({ vehicles }) => vehicles?.toLocaleString("en") ?? "not observed",
    ">Observed": observedShare,
    ...timeColumns,
  };
  const followed = rows.filter((row) => row.destination);
  return followed.length
    ? longTable(columns, followed)
    : h("p.quiet", {}, "No vehicle was followed from one line to another.");
}
