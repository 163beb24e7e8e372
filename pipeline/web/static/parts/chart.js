// Bars over time, a row for each series. Point at a bar, or tap it, to read it.

import { h, show } from "../dom.js";
import { count, duration, moment, percent, period, secondsBetween } from "../words.js";

const WELL_OBSERVED = 0.95; // below this share, a total is given with the time that it stands for

const chosen = new Map(); // by chart, the start of the bar being read, which outlasts a live redraw

export const total = (rows) => rows.reduce((sum, row) => sum + row.vehicles, 0);
export const groups = (rows, key) => [...Map.groupBy(rows, (row) => row[key])];

/** One bar for each interval of a series' rows. */
export const barsOf = (rows) =>
  groups(rows, "start").map(([start, same]) => ({
    start,
    end: same[0].end,
    observed: Math.max(...same.map((row) => row.observed)),
    vehicles: same.some((row) => row.vehicles != null) ? total(same) : null,
  }));

/** Such as "12 left, 3 up". */
export const tally = (rows, key) =>
  groups(rows, key)
    .filter(([name, same]) => name && total(same))
    .sort((a, b) => total(b[1]) - total(a[1]))
    .map(([name, same]) => `${total(same).toLocaleString("en")} ${name}`)
    .join(", ");

/** The vehicles in all of `bars`. Only a count over nearly the whole period is bold. */
export function grandTotal(bars) {
  if (bars.every((bar) => bar.vehicles == null)) return h("span.total.pill.warn", {}, "not observed");
  const seconds = bars.reduce((sum, bar) => sum + bar.observed * secondsBetween(bar.start, bar.end), 0);
  const share = seconds / secondsBetween(bars[0].start, bars.at(-1).end);
  if (share >= WELL_OBSERVED) return h("strong.total", {}, count(total(bars), "vehicle"));
  const caution = h("span.pill.warn", {}, `${percent(share)} observed`);
  return h("span.total", {}, `${count(total(bars), "vehicle")} in ${duration(seconds)} `, caution);
}

/** The top of a scale for these bars: 2, 4, 6, 8, 10, 20 and so on, so that half of it is round too. */
function topOf(bars) {
  const most = bars.reduce((largest, bar) => Math.max(largest, bar.vehicles), 2);
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most);
}

/** `series` have a label, a note, a colour and `bars` over the same intervals. They share a scale, unless `apart`. */
export function barChart(name, series) {
  const sharedTop = topOf(series.flatMap(({ bars, apart }) => (apart ? [] : bars)));
  const times = series[0].bars;
  const when = h("p.quiet.when", { "aria-live": "polite" });
  const rows = series.map(({ label, note, colour, bars, apart }) => {
    const top = apart ? topOf(bars) : sharedTop;
    const [reading, style] = [h("span.reading"), { "--hue": colour }];
    const drawn = h(
      "div.bars",
      { style, onpointermove: point, onpointerdown: point },
      bars.map((each) => bar(each, top)),
    );
    const scale = h(
      "div.scale",
      {},
      [top, top / 2, 0].map((value) => h("span", {}, value.toLocaleString("en"))),
    );
    const about = h("div.about", {}, h("div.line", {}, label), h("span.quiet", {}, note), reading);
    return { bars, reading, drawn, cells: [about, scale, drawn] };
  });

  function bar({ vehicles, observed }, top) {
    const style = { "--height": `${(100 * vehicles) / top}%`, "--missed": 1 - observed };
    return h("i", { style }, h("b", {}, vehicles?.toLocaleString("en")));
  }

  function read(index) {
    if (!times[index]) return;
    chosen.set(name, times[index].start);
    show(when, period(times[index].start, times[index].end));
    for (const { bars, reading, drawn } of rows) {
      const { vehicles, observed } = bars[index];
      const part = observed < 1 ? `, ${percent(observed)} observed` : "";
      show(reading, vehicles == null ? "not observed" : count(vehicles, "vehicle") + part);
      drawn.querySelector(".chosen")?.classList.remove("chosen");
      drawn.children[index].classList.add("chosen");
    }
  }

  function point({ currentTarget, clientX }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    read(Math.floor(((clientX - left) / width) * times.length));
  }

  const current = () => times.findIndex(({ start }) => start === chosen.get(name));
  const onkeydown = ({ key }) => read(current() + { ArrowLeft: -1, ArrowRight: 1 }[key]);
  show(when, "Point at a bar, or tap it, for its value.");
  read(current());
  const axis = h(
    "div.axis",
    {},
    [times[0].start, times.at(-1).end].map((time) => h("time", {}, moment(time))),
  );
  return h(
    "div.chart",
    { tabindex: 0, onkeydown },
    when,
    rows.map((row) => row.cells),
    axis,
  );
}
