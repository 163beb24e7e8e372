// Stays between an entry and an exit, and how many vehicles were inside over time.

import { get, site } from "../api.js";
import { h, notice } from "../dom.js";
import { barChart } from "../parts/chart.js";
import { downloads } from "../parts/downloads.js";
import { MOST_ROWS, chartInterval, figuresView, longTable, noFootage, panel, periodOf } from "../parts/figures-view.js";
import { cameraIds, choiceFilter, classFilter, namesIn, severalFilter, textFilter } from "../parts/filters.js";
import { factList } from "../parts/labels.js";
import { link } from "../place.js";
import { capital, count, duration, moment, percent, period } from "../words.js";

const TONES = { left: "plain", inside: "good", overdue: "bad", "exit missed": "warn", "entry missed": "warn" };
const WAYS = ["up", "down", "left", "right"];

export function staysView() {
  const ways = (name, directions) => [name, ...directions.map((way) => [`${name}:${way}`, `${name}, going ${way}`])];
  const cameras = cameraIds().filter((id) => !site.lines.some((line) => line.name === id));
  const gates = {
    Lines: site.lines.flatMap((line) => ways(line.name, line.ways)),
    Cameras: cameras.flatMap((id) => ways(id, WAYS)),
  };
  const controls = [
    severalFilter("entry", "Entry", gates),
    severalFilter("exit", "Exit", gates),
    classFilter(),
    textFilter("max_stay", "Overdue after", "24h"),
    choiceFilter("only", "List", [["open", "Those not out"]], "All stays"),
  ];
  return figuresView(controls, ask, draw);
}

async function ask(scope, { entry, exit, max_stay, only }) {
  if (!entry || !exit) return { unasked: true };
  const gates = { ...scope, entry: namesIn(entry), exit: namesIn(exit), max_stay };
  const span = { start: scope.since ?? site.footage_start, end: scope.until ?? site.footage_end };
  const counted = { ...gates, since: span.start, until: span.end, interval: chartInterval(span) };
  if (!span.start || !span.end || Date.parse(span.start) >= Date.parse(span.end)) return {};
  const [occupancy, stays] = await Promise.all([get("occupancy", counted), get("stays", gates)]);
  const listed = stays.filter(({ state }) => !only || state === "inside" || state === "overdue");
  const question = { ...gates, open: Boolean(only) };
  return {
    occupancy,
    counted,
    question,
    facts: factsOf(stays),
    latest: listed.slice(-MOST_ROWS).reverse(),
    listed: listed.length,
  };
}

function factsOf(stays) {
  const byState = Map.groupBy(stays, (stay) => stay.state);
  const seconds = (byState.get("left") ?? []).map((stay) => stay.seconds).sort((a, b) => a - b);
  const middle = [Math.floor, Math.ceil].map((round) => seconds[round((seconds.length - 1) / 2)]);
  const numbers = Object.keys(TONES).map((state) => [
    capital(state),
    (byState.get(state)?.length ?? 0).toLocaleString("en"),
  ]);
  return {
    ...Object.fromEntries(numbers),
    "Median stay": seconds.length ? duration((middle[0] + middle[1]) / 2) : null,
  };
}

function draw({ unasked, occupancy, counted, question, facts, latest, listed }) {
  if (unasked)
    return notice(
      "Choose an entry and an exit",
      "They are among the filters. Each is a line or a camera, and there can be several.",
    );
  if (!occupancy?.length) return noFootage();
  const span = periodOf(occupancy);
  const stays = latest.length ? longTable(COLUMNS, latest, listed) : h("p.quiet", {}, "No stays match.");
  return h(
    "div.panels",
    {},
    panel(
      "section.panel.wide",
      "Occupancy",
      `by ${counted.interval}; hatched time was not observed`,
      downloads("occupancy", counted, { ...span, mapped: false }),
      occupancyChart(occupancy),
    ),
    panel(
      "section.panel.wide",
      "Stays",
      period(span.start, span.end),
      downloads("stays", question, { ...span, mapped: false }),
      factList(facts),
      stays,
    ),
  );
}

function occupancyChart(rows) {
  const sum = (key) =>
    count(
      rows.reduce((all, row) => all + row[key], 0),
      "vehicle",
    );
  const series = (label, key, colour, note) => {
    const bars = rows.map(({ start, end, observed, [key]: vehicles }) => ({ start, end, observed, vehicles }));
    return { label: h("strong", {}, label), note, colour: `var(--${colour})`, bars };
  };
  const { inside, inside_at_most } = rows.at(-1);
  const atEnd =
    inside != null &&
    `${count(inside, "vehicle")} at the end${inside_at_most > inside ? `, or up to ${inside_at_most.toLocaleString("en")}` : ""}`;
  return barChart("occupancy", [
    { ...series("Most inside", "peak", "accent", atEnd), apart: true },
    series("Came in", "entered", "camera-0", sum("entered")),
    series("Went out", "left", "camera-2", sum("left")),
  ]);
}

const gate = (name, time) => time && [h("time", {}, moment(time)), " ", h("span.quiet", {}, name)];

/** How its exit could have been missed. */
function doubt({ unmatched_exits, observed }) {
  const others = unmatched_exits > 0 && `${count(unmatched_exits, "unmatched exit")} since`;
  const unwatched = observed != null && observed < 1 && `exits watched ${percent(observed)} of the time`;
  return others || unwatched ? h("span.quiet.wraps", {}, [others, unwatched].filter(Boolean).join(", ")) : null;
}

const COLUMNS = {
  Vehicle: ({ vehicle_id, vehicle_class }) => [
    h("a", { href: link({ view: "vehicles", open: vehicle_id }) }, `#${vehicle_id}`),
    ` ${vehicle_class}`,
  ],
  State: ({ state }) => h(`span.pill.${TONES[state]}`, {}, capital(state)),
  In: (stay) => gate(stay.entry, stay.entered_at),
  Out: (stay) => gate(stay.exit, stay.left_at),
  ">Length": (stay) => duration(stay.seconds),
  ">Probability": (stay) => percent(stay.probability),
  "May have left unseen": doubt,
};
