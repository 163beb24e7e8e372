// Flows between cameras, and counts at each.

import { get, site } from "../api.js";
import { h } from "../dom.js";
import { barChart, barsOf, grandTotal, groups, tally } from "../parts/chart.js";
import { downloads } from "../parts/downloads.js";
import {
  breakdownColumns,
  chartInterval,
  figuresView,
  longTable,
  noFootage,
  observedShare,
  panel,
  periodOf,
} from "../parts/figures-view.js";
import { breakdownFilters, choiceFilter, classFilter } from "../parts/filters.js";
import { cameraChip, cameraColour, routeOf } from "../parts/labels.js";
import { cameraMap } from "../parts/map.js";
import { link } from "../place.js";
import { count, duration, percent, period } from "../words.js";

const MOST_LABELS = 14; // on the map; the table has them all

export function flowsView() {
  const trips = choiceFilter("trips", "Count", [["whole", "First camera to last"]], "Each camera to the next");
  return figuresView([classFilter(), trips, breakdownFilters()], ask, draw);
}

async function ask(scope, { trips, interval, by_class }) {
  const question = { ...scope, hops: trips !== "whole", interval, by_class };
  const totals = await get("flows", { ...scope, hops: question.hops });
  if (!totals.length) return {};
  const { start, end } = periodOf(totals);
  const counted = { ...scope, since: start, until: end, by_class, interval: chartInterval({ start, end }, interval) };
  const flows = interval || by_class ? await get("flows", question) : totals;
  return { totals, flows, question, counted, counts: await get("counts", counted) };
}

function draw({ totals, flows, question, counts, counted }) {
  if (!totals) return noFootage();
  const span = periodOf(totals);
  const whole = !question.interval && !question.by_class;
  const busiest = (a, b) =>
    Date.parse(a.start) - Date.parse(b.start) || !a.destination - !b.destination || b.vehicles - a.vehicles;
  const arrivals = new Set(totals.filter((flow) => flow.vehicles).map((flow) => flow.destination));
  const countsFile = downloads("counts", { ...counted, interval: question.interval ?? counted.interval }, span);
  return h(
    "div.panels",
    {},
    panel("section.panel", "Camera graph", "vehicles · median travel time", null, flowMap(totals.toSorted(busiest))),
    panel(
      whole ? "section.panel" : "section.panel.detailed",
      "Flows",
      period(span.start, span.end),
      downloads("flows", question, periodOf(flows)),
      flowTable(flows.toSorted(busiest), question, arrivals),
      h(
        "p.quiet.note",
        {},
        "A vehicle that was not seen again set out from the route's first camera, and then turned off, stopped or was missed.",
      ),
    ),
    panel(
      "section.panel.wide",
      "Counts",
      `vehicles per ${counted.interval}; hatched time was not observed`,
      countsFile,
      countChart(counts, counted),
    ),
  );
}

function flowMap(flows) {
  const busiest = flows.filter((flow) => flow.vehicles);
  const arrow = ({ origin, destination, vehicles, median_seconds }, rank) => ({
    from: origin,
    to: destination,
    width: 1.5 + (7 * vehicles) / busiest[0].vehicles,
    label: rank < MOST_LABELS && `${vehicles.toLocaleString("en")} · ${duration(median_seconds)}`,
    title: `${origin} to ${destination}: ${count(vehicles, "vehicle")}`,
  });
  return cameraMap({ width: 600, height: site.cameras.length > 6 ? 540 : 380, arrows: busiest.map(arrow) });
}

/** `arrivals` are the cameras that vehicles were followed to. One that leads nowhere further is an exit, not a failure. */
function flowTable(flows, question, arrivals) {
  const tripsLink = (flow, number, destination) => {
    const during = question.interval
      ? { since: flow.start, until: flow.end }
      : { since: question.since, until: question.until };
    const kind = question.by_class ? flow.vehicle_class : question.class;
    const href = link({
      view: "vehicles",
      ...during,
      class: kind,
      origin: flow.origin,
      destination,
      hops: question.hops || null,
    });
    return number ? h("a", { href }, number.toLocaleString("en")) : number;
  };
  const route = ({ origin, destination }) => {
    const nowhere = arrivals.has(origin) ? "journeys end here" : "none followed further";
    return destination
      ? routeOf(origin, destination)
      : h("span.line", {}, cameraChip(origin), h("span.quiet", {}, nowhere));
  };
  const vehicles = (flow) => {
    if (flow.vehicles == null) return "not observed";
    return flow.destination && tripsLink(flow, flow.vehicles, flow.destination);
  };
  const unmatched = (flow) => {
    if (flow.unmatched_share == null) return null;
    return [tripsLink(flow, flow.unmatched), flow.destination && ` (${percent(flow.unmatched_share)})`];
  };
  const columns = {
    Route: route,
    ...breakdownColumns(flows, question),
    ">Vehicles": vehicles,
    ">Observed": observedShare,
    ">Median": (flow) => duration(flow.median_seconds),
    ">85th": (flow) => duration(flow.p85_seconds),
    ">95th": (flow) => duration(flow.p95_seconds),
    ">Not seen again": unmatched,
  };
  return longTable(columns, flows);
}

function countChart(counts, { by_class }) {
  const series = groups(counts, "camera").map(([camera, rows]) => {
    const [bars, note] = [barsOf(rows), tally(rows, by_class ? "vehicle_class" : "direction")];
    return { label: [cameraChip(camera), grandTotal(bars)], note, colour: cameraColour(camera), bars };
  });
  return barChart("counts", series);
}
