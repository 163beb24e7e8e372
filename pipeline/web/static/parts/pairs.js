// The frame of the review queue and the list of rulings, and a tracklet as both show it.

import { h } from "../dom.js";
import { link, tabLink } from "../place.js";
import { moment } from "../words.js";
import { cameraChip, crop, vehicleName } from "./labels.js";

/** `other` is the view, and the label, of a link beside the title. */
export function reviewPage(title, [other, label], intro, ...content) {
  const onclick = ({ target }) => (target.href = tabLink(other));
  const heading = h(
    "div.line",
    {},
    h("h1", {}, title),
    h("span.spacer"),
    h("a", { href: `#/${other}`, onclick }, label),
  );
  return h("div.view", {}, h("div.page", {}, h("div.column", {}, heading, h("p.quiet", {}, intro), content)));
}

export function side(tracklet) {
  const { tracklet_id, vehicle_id, camera, entered_at } = tracklet;
  const crops = Array.from({ length: tracklet.crops }, (_, position) => crop(tracklet_id, null, position));
  const href = link({ view: "vehicles", open: vehicle_id });
  return h(
    "div.side",
    {},
    h("div.crops", {}, crops),
    h("div.line", {}, vehicleName(tracklet), h("a", { href }, `#${vehicle_id}`)),
    h("div.line", {}, cameraChip(camera), h("time.quiet", {}, moment(entered_at))),
  );
}
