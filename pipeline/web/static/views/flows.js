// Flows between cameras, and counts at each.

import { site } from "../api.js";
import { h } from "../dom.js";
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
import { breakdownFilters, choiceFilter, classFilter } from "../parts/filters.js";
import { cameraChip, cameraColour, routeOf } from "../parts/labels.js";
import { cameraMap } from "../parts/map.js";
import { link, tabLink } from "../place.js";
import { count, duration, percent, period } from "../words.js";

const MOST_LABELS = 14; // on the map; the table has them all
const NOT_SEEN_AGAIN =
  "“Not seen again” counts all that were last seen by the route's first camera, whichever way they were going. " +
  "They left the site, turned off, stopped or were missed.";

export function flowsView() {
  const trips = choiceFilter("trips", "Count", [["whole", "First camera to last"]], "Each camera to the next");
  const ask = (scope, address) => askFigures("flows", "counts", scope, address, { hops: address.trips !== "whole" });
  return figuresView([classFilter(), trips, breakdownFilters()], ask, draw);
}

const busiestFirst = (a, b) =>
  Date.parse(a.start) - Date.parse(b.start) || !a.destination - !b.destination || b.vehicles - a.vehicles;

function draw(answer) {
  const { totals, rows, question } = answer;
  if (!totals) return noFootage();
  const span = periodOf(rows);
  const arrivals = new Set(totals.filter((flow) => flow.vehicles).map((flow) => flow.destination));
  const series = (camera, own) => ({
    label: cameraChip(camera),
    note: tally(own, question.by_class ? "vehicle_class" : "direction"),
    colour: cameraColour(camera),
  });
  return h(
    "div.panels",
    {},
    panel(
      "section.panel",
      "Camera graph",
      "vehicles · median travel time",
      null,
      flowMap(totals.toSorted(busiestFirst)),
    ),
    panel(
      rows === totals ? "section.panel" : "section.panel.detailed",
      "Flows",
      period(span.start, span.end),
      [downloads("flows", question, span), reportButton(question, periodOf(totals))],
      site.overlaps.length > 0 && overlapNote(),
      flowTable(rows.toSorted(busiestFirst), question, arrivals),
      h("p.quiet.note", {}, NOT_SEEN_AGAIN),
    ),
    countsPanel("counts", "camera", answer, series),
  );
}

function overlapNote() {
  const movements = h("a", { href: tabLink("movements") }, "Movements");
  return h(
    "p.quiet.advice",
    {},
    "Some cameras see the same road. For where vehicles went within their views, see ",
    movements,
    ".",
  );
}

function flowMap(flows) {
  const busiest = flows.filter((flow) => flow.vehicles);
  const arrow = ({ origin, destination, vehicles, median_seconds }, rank) => ({
    from: origin,
    to: destination,
    width: 1.5 + (7 * vehicles) / busiest[0].vehicles,
    label:
      rank < MOST_LABELS && vehicles.toLocaleString("en") + (median_seconds ? ` · ${duration(median_seconds)}` : ""),
    title: `${origin} to ${destination}: ${count(vehicles, "vehicle")}`,
  });
  const width = Math.min(Math.max(innerWidth, 400), 600); // on a phone, a wider one would be shrunk past reading
  return cameraMap({
    width,
    height: site.cameras.length > 6 ? 540 : 380,
    arrows: busiest.map(arrow),
    ties: site.overlaps,
  });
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
    ...timeColumns,
    ">Not seen again": unmatched,
  };
  return longTable(columns, flows);
}
