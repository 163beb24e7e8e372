// The foot of a journey: changing its class, joining it to another, and the rulings on it.

import { get, site } from "../api.js";
import { h, toastError } from "../dom.js";
import { here, link } from "../place.js";
import { moment, vehicleId } from "../words.js";
import { joinVehicles, ruleClass, verdictPill, withdrawButton } from "./corrections.js";
import { field } from "./filters.js";
import { cameraChip, crop } from "./labels.js";

/** `tracklet` is the vehicle's best. */
export function corrections({ id, vehicle_class, tracklet, rulings }) {
  const onClass = rulings.find((ruling) => !ruling.second);
  const kind = h(
    "select",
    {},
    site.classes.map((name) => h("option", { selected: name === vehicle_class }, name)),
  );
  const other = h("input", { placeholder: "id", size: 8, required: true, autocomplete: "off" });
  const setClass = () => ruleClass(onClass?.first.tracklet_id ?? tracklet, kind.value, onClass?.vehicle_class);
  const join = async () => joinVehicles(tracklet, (await get(`vehicles/${vehicleId(other.value)}`)).best_tracklet_id);
  return h(
    "section.corrections",
    {},
    h("h3", {}, "Corrections"),
    h(
      "div.fields",
      {},
      form(field("Its class", kind), "Set", setClass),
      form(field("The same as vehicle", other), "Join", join),
    ),
    rulings.map((ruling) => rulingLine(ruling, id)),
  );
}

/** Only its button acts, since arrow keys change a choice at each step. It takes one press at a time. */
function form(control, label, act) {
  const button = h("button", {}, label);
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    await act().catch(toastError);
    button.disabled = false;
  }
  return h("form", { onsubmit }, control, button);
}

function rulingLine(ruling, own) {
  const tracklet = ({ tracklet_id, vehicle_id, camera }) => [
    crop(tracklet_id),
    cameraChip(camera),
    vehicle_id !== own && h("a", { href: link({ ...here(), open: vehicle_id }) }, `#${vehicle_id}`),
  ];
  return h(
    "div.line.ruling",
    {},
    verdictPill(ruling),
    ruling.second && [ruling.first, ruling.second].map(tracklet),
    h("span.spacer"),
    h("time.quiet", {}, moment(ruling.made_at)),
    withdrawButton(ruling),
  );
}
