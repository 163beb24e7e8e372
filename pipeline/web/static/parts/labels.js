// Cameras, vehicles and evidence, as every view shows them.

import { apiUrl, site } from "../api.js";
import { h, notice } from "../dom.js";
import { capital, describe } from "../words.js";

const CAMERA_HUES = 8; // defined in styles/base.css
const STRONG_EVIDENCE = 8; // natural-log units at which a bar is full

export const cameraColour = (id) =>
  `var(--camera-${site.cameras.findIndex((camera) => camera.id === id) % CAMERA_HUES})`;
export const cameraChip = (id) => h("span.camera", { style: { "--hue": cameraColour(id) }, title: id }, id);
export const routeOf = (...cameras) =>
  h(
    "span.route",
    {},
    cameras.map((id) => h("span.step", {}, cameraChip(id))),
  );

/** A vehicle's cameras. Between those that overlap, it did not go from one to the next, so they are joined by a plus. */
export function camerasPassed(cameras) {
  const route = routeOf(...cameras);
  const overlap = (a, b) => a !== b && site.overlaps.some((pair) => pair.includes(a) && pair.includes(b));
  cameras.forEach((id, index) => route.children[index].classList.toggle("together", overlap(id, cameras[index + 1])));
  return route;
}

export const failure = (error) => notice("That did not work", capital(error.message));

/** `version` changes as a tracklet grows, because its best crop may have too. */
export function crop(tracklet, version, position = 0) {
  const src = apiUrl(`tracklets/${tracklet}/crops/${position}`, { timezone: null, version });
  return h("img.crop", { loading: "lazy", src, alt: `Tracklet ${tracklet}` });
}

export const vehicleName = (vehicle) =>
  h("span.name", {}, vehicle.colour && h("i.paint", { style: { background: vehicle.colour } }), describe(vehicle));

/** Bars to the right for what speaks for a match, and to the left for what speaks against. */
export function evidenceBars(evidence) {
  const bar = ([source, nats]) => {
    const odds = Math.exp(Math.abs(nats));
    const title = `${Number(odds.toPrecision(2)).toLocaleString("en")} to 1 ${nats < 0 ? "against" : "for"} a match`;
    const width = `${50 * Math.min(Math.abs(nats) / STRONG_EVIDENCE, 1)}%`;
    return [
      h("dt", {}, capital(source.replaceAll("_", " "))),
      h("dd.track", { title }, h(nats < 0 ? "i.against" : "i.for", { style: { width } })),
      h("dd.number", { title }, `${nats < 0 ? "−" : "+"}${Math.abs(nats).toFixed(1)}`),
    ];
  };
  return h("dl.evidence", {}, Object.entries(evidence).map(bar));
}

/** Values under their names. Those that are null are left out. */
export function factList(facts) {
  const fact = ([name, value]) => (value ? h("div", {}, h("dt", {}, name), h("dd", {}, value)) : null);
  return h("dl.facts", {}, Object.entries(facts).map(fact));
}
