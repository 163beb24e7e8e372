// One vehicle's journey, in a panel beside a list.

import { get, latestOnly } from "../api.js";
import { h, notice, show, showEach, toastError } from "../dom.js";
import { go, here, link } from "../place.js";
import { count, duration, moment, secondsBetween, vehicleId } from "../words.js";
import { rule, rulingButton } from "./corrections.js";
import { downloads } from "./downloads.js";
import { corrections } from "./journey-corrections.js";
import { isOverlap, routeMap, strip, sureness, timeline } from "./journey-figures.js";
import { crop, evidenceBars, factList, failure, routeOf, vehicleName } from "./labels.js";
import { player } from "./player.js";

const SECTIONS = { heading, strip, timeline, evidence, player, corrections };

/** The panel shows the vehicle that the address names as `open`. `onOpen` is told its present id. */
export function journeyPanel(onOpen) {
  const element = h("aside.journey", { "aria-label": "Journey", tabindex: -1, hidden: true });
  let opened;

  const load = latestOnly(
    (answer) => {
      element.hidden = !answer;
      showEach(element, answer ? sections(answer) : [], ([name, data]) => SECTIONS[name](data));
      if (answer && opened !== answer.typed) (element.scrollTo(0, 0), element.focus());
      opened = answer?.typed; // not the address, which may by now be another view's
      onOpen(answer?.journey.id);
    },
    (error) => {
      element.hidden = false;
      const gone = notice("No such vehicle", `There is no vehicle ${here().open}. It may have been erased.`);
      show(element, closeButton(), error.status === 404 ? gone : failure(error));
    },
  );

  async function ask(typed) {
    const journey = await get(`vehicles/${vehicleId(typed)}`);
    const more = [get("corrections", { vehicle: journey.id }), get(`vehicles/${journey.id}/recorded`)];
    const [rulings, recorded] = await Promise.all(more);
    return { typed, journey, rulings, recorded };
  }

  return { element, refresh: () => load(here().open ? ask(here().open) : Promise.resolve()) };
}

/** Each is drawn again only when its own data changes, so a vehicle that is still in view does not disturb typing. */
function sections({ journey, rulings, recorded }) {
  const { id, vehicle_class, best_tracklet_id, visits } = journey;
  const passes = visits.filter((visit) => recorded.includes(visit.tracklet_id));
  return [
    ["heading", journey],
    ["strip", visits],
    ["timeline", journey],
    ["evidence", { visits, rulings }],
    ["player", passes.map(({ tracklet_id, camera, entered_at }) => ({ tracklet_id, camera, entered_at }))],
    ["corrections", { id, vehicle_class, tracklet: best_tracklet_id, rulings }],
  ];
}

const closeButton = () => h("button.close", { "aria-label": "Close", onclick: () => go({ open: null }) }, "×");

function heading(journey) {
  const facts = {
    "First seen": moment(journey.first_seen),
    Duration: duration(secondsBetween(journey.first_seen, journey.last_seen)),
    "Seen by": count(new Set(journey.visits.map((visit) => visit.camera)).size, "camera"),
    Distance: journey.distance_metres && `${Math.round(journey.distance_metres).toLocaleString("en")} m`,
    "Average speed": journey.speed_kmh && `${Math.round(journey.speed_kmh)} km/h`,
  };
  return h(
    "header",
    {},
    h("h2", {}, `Vehicle ${journey.id}`),
    vehicleName(journey),
    journey.in_view && h("span.pill.good", {}, "In view"),
    h("span.spacer"),
    downloads(`vehicles/${journey.id}`, {}, { start: journey.first_seen, end: journey.last_seen }),
    h("a.button", { href: link({ view: "search", tracklet: journey.best_tracklet_id }) }, "Find similar"),
    closeButton(),
    factList(facts),
  );
}

function evidence({ visits, rulings }) {
  const hops = visits.filter((visit) => visit.previous_tracklet_id).map((visit) => hop(visit, visits, rulings));
  const none = h("p.quiet", {}, "No other sighting has been matched to this one.");
  return h(
    "div.halves",
    {},
    h("section", {}, h("h3", {}, "Route"), routeMap(visits)),
    h("section", {}, h("h3", {}, "Evidence for each match"), hops.length ? hops : none),
  );
}

function hop(visit, visits, rulings) {
  const pair = [visit.previous_tracklet_id, visit.tracklet_id];
  const before = visits.find((other) => other.tracklet_id === pair[0]);
  const onPair = ({ first, second }) => [first, second].every((each) => pair.includes(each?.tracklet_id));
  const ruled = rulings.find(onPair)?.same ?? null;
  const route = routeOf(before.camera, visit.camera);
  route.firstChild.classList.toggle("together", isOverlap(visit));
  const how = visit.travel_seconds < 0 ? "same spot, same time" : "by its path on the road";
  return h(
    "div.hop",
    {},
    h(
      "div.line",
      {},
      pair.map((id) => crop(id)),
      h("div", {}, route, isOverlap(visit) && h("span.quiet", {}, how)),
    ),
    h(
      "div.line",
      {},
      sureness(visit),
      visit.speed_kmh != null && h("span.quiet", {}, `${Math.round(visit.speed_kmh)} km/h`),
      h("span.spacer"),
      !ruled && rulingButton("button.small", "Confirm", () => rule(...pair, true, ruled)),
      rulingButton("button.small", "Reject", () => reject(pair, ruled, visits).catch(toastError)),
    ),
    evidenceBars(visit.evidence),
  );
}

/** The id stays with the earliest sighting, which may be the stray one. So the panel follows the larger part. */
async function reject(pair, ruled, visits) {
  const open = here().open;
  await rule(...pair, false, ruled);
  const now = await get("tracklets", { id: visits.map((visit) => visit.tracklet_id) });
  const seconds = (part) => part.reduce((sum, each) => sum + secondsBetween(each.entered_at, each.left_at), 0);
  const [largest] = [...Map.groupBy(now, (each) => each.vehicle_id)].sort((a, b) => seconds(b[1]) - seconds(a[1]));
  if (largest && here().open === open) go({ open: largest[0] });
}
