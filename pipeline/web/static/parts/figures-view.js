// What the views of figures over a period have in common.

import { get, latestOnly, site } from "../api.js";
import { h, notice, show, showEach, table } from "../dom.js";
import { here, link } from "../place.js";
import { capital, clock, duration, moment, percent, secondsBetween } from "../words.js";
import { barChart, barsOf, grandTotal, groups } from "./chart.js";
import { downloads } from "./downloads.js";
import { filterBar, periodFilters } from "./filters.js";
import { failure } from "./labels.js";

const [HOUR, DAY] = [3600, 86_400];
const INTERVALS = {
  "5s": 5,
  "15s": 15,
  "1m": 60,
  "5m": 300,
  "15m": 900,
  "1h": HOUR,
  "6h": 6 * HOUR,
  "1d": DAY,
  "1w": 7 * DAY,
};
const MOST_BARS = 100;
export const MOST_ROWS = 500; // on screen; the download has them all

/** `ask` is given the period and class as a question, and `draw` its answer. */
export function figuresView(controls, ask, draw) {
  const filters = filterBar(periodFilters("the last day filmed"), controls);
  const body = h("div.page");
  const load = latestOnly(
    (answer) => showEach(body, [answer], draw),
    (error) => show(body, failure(error)),
  );
  let address, asked;
  const askAgain = () => load(ask(question(address), address));

  function update() {
    filters.sync();
    if (address && link(address) === link(here())) return;
    address = here();
    show(body, h("p.working", {}, "Counting."));
    asked = askAgain();
  }

  // A busy day takes a while to count, and a refresh that overtook the user's question would throw its answer away.
  const refresh = () => asked.then(askAgain);
  return { element: h("div.view", {}, filters.element, body), update, refresh };
}

function question({ since, until, class: kind }) {
  if (since || until || !(secondsBetween(site.footage_start, site.footage_end) > DAY))
    return { since, until, class: kind };
  const lastHour = Math.ceil(Date.parse(site.footage_end) / 1000 / HOUR) * HOUR;
  return { since: new Date(1000 * (lastHour - DAY)).toISOString(), class: kind };
}

export const noFootage = () => notice("No footage in that period", "Nothing was observed, so nothing can be counted.");

export const periodOf = (rows) => ({ start: rows[0].start, end: rows.at(-1).end });

/** The user's interval if its bars would fit, or else the shortest that does. */
export function chartInterval({ start, end }, wanted) {
  const fits = (name) => secondsBetween(start, end) / INTERVALS[name] <= MOST_BARS;
  return [wanted, ...Object.keys(INTERVALS)].find(fits) ?? "52w";
}

/**
 * The `totals` of a question about trips, its `rows` as the user broke them down, and `counts` over the same period for
 * a chart. With them go the `question` and what was `counted`, for downloads.
 */
export async function askFigures(tripsPath, countsPath, scope, { interval, by_class }, more) {
  const totals = await get(tripsPath, { ...scope, ...more });
  if (!totals.length) return {};
  const [question, span] = [{ ...scope, ...more, interval, by_class }, periodOf(totals)];
  const counted = { ...scope, since: span.start, until: span.end, by_class, interval: chartInterval(span, interval) };
  const [rows, counts] = await Promise.all([
    interval || by_class ? get(tripsPath, question) : totals,
    get(countsPath, counted),
  ]);
  return { totals, rows, question, counts, counted };
}

/** The panel for the `counts` of `askFigures`. `describe` gives the label, note and colour for one `key`'s rows. */
export function countsPanel(path, key, { counts, counted, question }, describe) {
  const series = groups(counts, key).map(([name, rows]) => {
    const [{ label, ...more }, bars] = [describe(name, rows), barsOf(rows)];
    return { label: [label, grandTotal(bars)], bars, ...more };
  });
  const file = downloads(path, { ...counted, interval: question.interval ?? counted.interval });
  const note = `vehicles per ${counted.interval}; hatched time was not observed`;
  return panel("section.panel.wide", capital(path), note, file, barChart(path, series));
}

export const panel = (name, title, note, tools, ...content) =>
  h(name, {}, h("div.line", {}, h("h2", {}, title), h("span.quiet", {}, note), h("span.spacer"), tools), content);

/** The columns that a breakdown by interval or class adds. */
export function breakdownColumns(rows, { interval, by_class }) {
  const oneDay = rows.length && rows[0].start.slice(0, 10) === rows.at(-1).start.slice(0, 10);
  return {
    ...(interval && { From: (row) => h("time", {}, (oneDay ? clock : moment)(row.start)) }),
    ...(by_class && { Class: (row) => row.vehicle_class }),
  };
}

export const timeColumns = {
  ">Median": (row) => duration(row.median_seconds),
  ">85th": (row) => duration(row.p85_seconds),
  ">95th": (row) => duration(row.p95_seconds),
};

export const observedShare = ({ observed }) => h(observed < 0.5 ? "span.pill.warn" : "span", {}, percent(observed));

export function longTable(columns, rows, length = rows.length) {
  const cut = `These are the first ${MOST_ROWS} of ${length.toLocaleString("en")} rows.`;
  return [table(columns, rows.slice(0, MOST_ROWS)), length > MOST_ROWS && h("p.quiet.note", {}, cut)];
}
