// How each camera is doing, and how matching is going between each two.

import { get, latestOnly } from "../api.js";
import { h, notice, show, showEach, table } from "../dom.js";
import { longTable } from "../parts/figures-view.js";
import { cameraChip, failure } from "../parts/labels.js";
import { toneOf } from "../status.js";
import { capital, duration, moment, percent } from "../words.js";

const HEALTH = {
  Camera: (camera) => cameraChip(camera.camera),
  State: (camera) => h(`span.pill.${toneOf(camera)}`, {}, capital(camera.state)),
  ">Frames a second": (camera) => camera.fps?.toFixed(1),
  ">Lag": (camera) => duration(camera.lag_seconds),
  ">Dropped frames": (camera) => camera.dropped_frames.toLocaleString("en"),
  ">Outages": (camera) => camera.outages,
  "Last frame": ({ last_seen }) => last_seen && moment(last_seen),
  Problem: ({ problem }) => problem && h("span.problem", {}, capital(problem)),
};

const RELATIONS = { overlap: "Views overlap", linked: "Linked", none: "No sign of shared traffic" };
const PAIRS = {
  Cameras: ({ first, second, clock }) =>
    h("span.line", {}, cameraChip(first), cameraChip(second), clock && h("span.pill.bad", {}, "Clock")),
  Relation: ({ relation, vehicles }) =>
    relation === "none"
      ? h("span.quiet", {}, vehicles ? "Too few matches to call a link" : RELATIONS.none)
      : h("span.pill.good", {}, RELATIONS[relation]),
  ">Vehicles": (pair) => pair.vehicles.toLocaleString("en"),
  ">Appearance is worth": ({ appearance_odds: odds }) =>
    odds == null ? null : odds <= 1 ? "nothing" : `${Number(odds.toPrecision(2)).toLocaleString("en")} to 1`,
  ">Expected right": (pair) => percent(pair.expected_right),
};

export function camerasView() {
  const [health, pairs] = [h("div.panel.health"), h("div.panel.pairs", {}, h("p.working", {}, "Counting."))];
  const load = latestOnly(
    (answer) => showEach(pairs, [answer], drawPairs),
    (error) => show(pairs, failure(error)),
  );
  const refresh = () => load(get("camera-pairs", { timezone: null }));
  const column = h(
    "div.column",
    {},
    h("h1", {}, "Camera health"),
    h("p.quiet", {}, "As the latest run reports it. The counts are those of that run."),
    health,
    h("h1", {}, "Between cameras"),
    h(
      "p.quiet",
      {},
      "From the latest matches: how much appearance adds to a match's odds, and the share that should be right.",
    ),
    pairs,
  );
  const onHealth = (cameras) => showEach(health, [cameras], drawHealth);
  return { element: h("div.view", {}, h("div.page", {}, column)), update: refresh, refresh, onHealth };
}

const drawHealth = (cameras) =>
  cameras.length ? table(HEALTH, cameras) : notice("No cameras yet", "A run adds them.");

/** A setting is between backticks. */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

function drawPairs(pairs) {
  if (!pairs.length) return h("p.quiet", {}, "No two cameras have anything to show yet.");
  const clocks = [...new Set(pairs.map((pair) => pair.clock).filter(Boolean))];
  const rank = (pair) => (pair.clock ? -1 : Object.keys(RELATIONS).indexOf(pair.relation));
  const ranked = pairs.toSorted((a, b) => rank(a) - rank(b) || b.vehicles - a.vehicles);
  return h(
    "div",
    {},
    clocks.map((advice) => h("p.problem.advice", {}, withCode(advice))),
    longTable(PAIRS, ranked),
  );
}
