// Turning counts as a matrix: from each line down the side, to each along the top.

import { h } from "../dom.js";
import { total } from "./chart.js";

const [COLUMN_PX, PANEL_PX] = [90, 760]; // past this, the headings are turned on end so that all columns fit

export const lineChip = (name) => h("span.camera", { style: { "--hue": "var(--quiet)" } }, name);

/** `movements` are those of one interval, with all classes together. */
export function turningMatrix(movements) {
  const names = (key) => [...new Set(movements.map((row) => row[key]).filter(Boolean))].sort();
  const [origins, destinations] = [names("origin"), names("destination")];
  const most = Math.max(1, ...movements.map((row) => row.vehicles));
  const [from, to] = ["origin", "destination"].map((key) => Map.groupBy(movements, (row) => row[key]));
  const number = (name, value, style = {}) => h(name, { style }, value?.toLocaleString("en"));

  const row = (origin) => {
    const own = from.get(origin);
    const turn = (destination) => {
      const vehicles = own.find((each) => each.destination === destination)?.vehicles;
      return number("td.turn", vehicles, { "--share": (vehicles ?? 0) / most });
    };
    const sum = own.every((each) => each.vehicles == null) ? h("td", {}, "not observed") : number("td.sum", total(own));
    return h("tr", {}, h("th", {}, lineChip(origin)), destinations.map(turn), sum, number("td.lost", own[0].never_out));
  };
  const head = ["From ╲ to", ...destinations.map(lineChip), "All", "Never out"].map((title) => h("th", {}, title));
  const sums = [...destinations.map((name) => to.get(name)), movements].map((rows) => number("td.sum", total(rows)));
  const lost = destinations.map((name) => number("td.lost", to.get(name)[0].never_in));
  const foot = [h("tr", {}, h("th", {}, "All"), sums), h("tr", {}, h("th", {}, "Never in"), lost)];
  const body = h("tbody", {}, origins.map(row), destinations.length > 0 && foot);
  const crowded = head.length * COLUMN_PX > Math.min(innerWidth, PANEL_PX);
  return h(
    crowded ? "div.scrolls.matrix.upright" : "div.scrolls.matrix",
    {},
    h("table", {}, h("thead", {}, h("tr", {}, head)), body),
  );
}
