// The searchable list of vehicles, or the trips behind one figure of the flows.

import { latestOnly, request } from "../api.js";
import { h, notice, show, showEach } from "../dom.js";
import { downloads } from "../parts/downloads.js";
import {
  cameraFilter,
  choiceFilter,
  classFilter,
  colourFilter,
  filterBar,
  periodFilters,
  textFilter,
} from "../parts/filters.js";
import { gallery } from "../parts/gallery.js";
import { failure, routeOf } from "../parts/labels.js";
import { here, link } from "../place.js";
import { count, duration } from "../words.js";

const PAGE = 60;
const MOST = 3000; // cards; past that, a filter finds a vehicle sooner than scrolling

export function vehiclesView() {
  const several = [2, 3].map((n) => [n, `${n}+ cameras`]);
  const notForTrips = [
    cameraFilter("camera", "Passed"),
    cameraFilter("then", "And then"),
    choiceFilter("min_cameras", "Seen by", several),
    choiceFilter("moved", "Motion", [
      ["true", "Moved"],
      ["false", "Stood still"],
    ]),
  ];
  const filters = filterBar(
    periodFilters(),
    classFilter(),
    colourFilter(),
    notForTrips,
    textFilter("open", "Vehicle", "id"),
  );
  const [summary, end] = [h("div.summary"), h("div.end")];
  const list = gallery(summary, end);
  const limits = new Map(); // by question, so that going back finds as many cards as there were
  let asked;
  const key = () => JSON.stringify(asked);
  const limit = () => limits.get(key()) ?? PAGE;

  const load = latestOnly(
    ({ body }) => {
      const [found, more] = [body.slice(0, limit()), body.length > limit()];
      showEach(summary, found.length || asked.path === "trips" ? [[asked, found.length, more]] : [], heading);
      const onclick = () => (limits.set(key(), limit() + 2 * PAGE), refreshList());
      const next = () =>
        limit() < MOST ? h("button", { onclick }, "Show more") : h("p", {}, "Narrow the search to see earlier ones.");
      showEach(end, more || !found.length ? [[asked, more, limit() < MOST]] : [], more ? next : () => nothing(asked));
      list.show(found.map(toCard), key());
    },
    (error) => (list.show([]), show(summary), show(end, failure(error))),
  );
  const refreshList = () => load(request(asked.path, { ...asked.question, limit: limit() + 1 }));
  const refresh = () => Promise.all([refreshList(), list.refreshJourney()]);

  function update() {
    filters.sync();
    notForTrips.forEach((field) => (field.hidden = Boolean(here().origin)));
    list.refreshJourney();
    if (key() === JSON.stringify(whatToAsk())) return list.restorePlace();
    asked = whatToAsk();
    refreshList();
  }

  return { element: h("div.view", {}, filters.element, list.element), update, refresh, onKey: list.onKey };
}

function whatToAsk() {
  const { since, until, class: kind, colour, camera, then, min_cameras, moved, origin, destination, hops } = here();
  const common = { since, until, class: kind, colour };
  if (origin) return { path: "trips", question: { ...common, origin, destination, hops } };
  return { path: "vehicles", question: { ...common, route: [camera, then].filter(Boolean), min_cameras, moved } };
}

function heading([{ path, question }, number, more]) {
  const { origin, destination, hops, ...common } = question;
  const kind = destination
    ? hops
      ? "from one camera to the next"
      : "from first camera to last"
    : "and not seen again";
  return h(
    "div.line",
    {},
    h("h1", {}, `${more ? "Latest " : ""}${count(number, origin ? "trip" : "vehicle")}`),
    origin && [
      routeOf(...[origin, destination].filter(Boolean)),
      h("span.quiet", {}, kind),
      h("a.quiet", { href: link({ view: "vehicles", ...common }) }, "Show all vehicles"),
    ],
    h("span.spacer"),
    downloads(path, question),
  );
}

const toCard = ({ id, vehicle_class, colour, route, ...vehicle }) => ({
  ...{ id, vehicle_class, colour, route },
  tracklet: vehicle.best_tracklet_id,
  version: Date.parse(vehicle.last_seen),
  time: vehicle.departed_at ?? vehicle.first_seen,
  tag: duration(vehicle.travel_seconds) ?? (vehicle.in_view && "In view"),
});

function nothing({ question }) {
  if (Object.values(question).flat().some(Boolean)) {
    return notice("No vehicles match", h("a", { href: link({ view: "vehicles" }) }, "Clear the filters"));
  }
  return notice("No vehicles yet", "They appear here as soon as a run stores them.");
}
