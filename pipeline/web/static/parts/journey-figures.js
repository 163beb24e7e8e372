// A journey as a strip of crops, a timeline and a route.

import { h } from "../dom.js";
import { link } from "../place.js";
import { clock, count, duration, percent, secondsBetween } from "../words.js";
import { cameraChip, cameraColour, crop } from "./labels.js";
import { cameraMap } from "./map.js";

const SURE = 0.85; // as in the review queue

/** Whether two cameras saw it on the same spot of road. */
export const isOverlap = (visit) => visit.evidence?.overlap != null;

const camerasOf = (visits) => [...new Set(visits.map((visit) => visit.camera))];

/** The visits in groups, each of which holds those that were in view together. */
function passages(visits) {
  const groups = [];
  for (const visit of visits) {
    const together = (other) =>
      secondsBetween(visit.entered_at, other.left_at) > 0 ||
      (isOverlap(visit) && visit.previous_tracklet_id === other.tracklet_id);
    if (groups.at(-1)?.some(together)) groups.at(-1).push(visit);
    else groups.push([visit]);
  }
  return groups;
}

export function sureness(visit) {
  if (visit.corrected) return h("span.pill.good", {}, "Confirmed");
  const title = "The probability that this is the same vehicle";
  return h(visit.probability < SURE ? "span.pill.warn" : "span.pill.good", { title }, percent(visit.probability));
}

/** The match by which a group is joined to the rest. */
function arrival(group) {
  const inside = (id) => group.some((visit) => visit.tracklet_id === id);
  return group.find((visit) => visit.previous_tracklet_id && !inside(visit.previous_tracklet_id));
}

export function strip(visits) {
  const groups = passages(visits);
  const passage = (group, index) => {
    const gaps = groups[index - 1]?.map((visit) => secondsBetween(visit.left_at, group[0].entered_at));
    const match = arrival(group);
    const leg = gaps && h("div.leg", {}, h("span", {}, duration(Math.min(...gaps))), h("i"), match && sureness(match));
    const cameras = camerasOf(group).length;
    const caption = cameras > 1 && h("p.quiet", {}, `Seen by ${count(cameras, "camera")} with overlapping views`);
    return h("li", {}, leg, h(caption ? "div.stops.together" : "div.stops", {}, caption, group.map(stop)));
  };
  return h("ol.strip", {}, groups.map(passage));
}

function stop({ tracklet_id, camera, entered_at, dwell_seconds }) {
  const href = link({ view: "search", tracklet: tracklet_id });
  return h(
    "div.stop",
    { style: { "--hue": cameraColour(camera) } },
    h("a", { href, title: `Find vehicles like tracklet ${tracklet_id}` }, crop(tracklet_id, dwell_seconds)),
    h("div.line", {}, cameraChip(camera), h("time.quiet", {}, clock(entered_at))),
  );
}

export function timeline({ visits, first_seen, last_seen }) {
  const total = secondsBetween(first_seen, last_seen) || 1;
  const share = (seconds) => `${(100 * seconds) / total}%`;
  const bar = ({ camera, entered_at, left_at, dwell_seconds, direction }) => {
    const title = `${clock(entered_at)} to ${clock(left_at)}, ${direction ? `heading ${direction}` : "still"}`;
    const left = share(secondsBetween(first_seen, entered_at));
    const style = { left, width: share(dwell_seconds), "--hue": cameraColour(camera) };
    return h("i", { title, style }, h("b", {}, duration(dwell_seconds)));
  };
  const lane = (camera) => [
    h("span.label", { title: camera }, camera),
    h("div.lane", {}, visits.filter((visit) => visit.camera === camera).map(bar)),
  ];
  const axis = h("div.axis", {}, h("time", {}, clock(first_seen)), h("time", {}, clock(last_seen)));
  return h("div.timeline", {}, camerasOf(visits).map(lane), axis);
}

/** Cameras that saw it together share a number, and have a tie between them in place of an arrow. */
export function routeMap(visits) {
  const groups = passages(visits);
  const [marks, arrows, ties] = [new Map(), [], []];
  groups.forEach((group, index) => {
    const fresh = camerasOf(group).filter((camera) => !marks.has(camera));
    const number = String(new Set(marks.values()).size + 1);
    fresh.forEach((camera) => marks.set(camera, number));
    if (index) arrows.push({ from: groups[index - 1].at(-1).camera, to: group[0].camera, width: 3 });
    for (const visit of group) {
      const partner = group.find((other) => other.tracklet_id === visit.previous_tracklet_id);
      if (partner) ties.push([partner.camera, visit.camera]);
    }
  });
  return cameraMap({ width: 380, height: 270, arrows, marks, ties });
}
