// Making, showing and withdrawing rulings.
// Each says which ruling its maker saw, and the server refuses it if someone else has changed that since.

import { get, post } from "../api.js";
import { h, toast, toastError } from "../dom.js";
import { count } from "../words.js";

const JOINED = "Marked as one vehicle.";

let queue = Promise.resolve();

/** One at a time, so that an undo cannot overtake its ruling. */
function send(path, body) {
  const sent = queue.then(() => post(path, body)).finally(() => dispatchEvent(new Event("corrected")));
  queue = sent.catch(toastError);
  return sent;
}

export const sendRuling = (first, second, same, expected) => send("corrections", { first, second, same, expected });

/** Send `value` in place of `before`, say so in the words that `outcome` gives, and offer to put that back. */
async function change(sendValue, value, before, outcome) {
  const told = () => {}; // `send` has shown why it failed
  const undo = () => sendValue(before, value).then(() => toast("Undone."), told);
  const tell = async () => toast(value === null ? "Withdrawn." : await outcome(), undo);
  await sendValue(value, before).then(tell, told);
}

/** Record that two tracklets are, or are not, one vehicle. `before` is the ruling on show. */
export function rule(first, second, same, before = null, outcome = () => (same ? JOINED : "Marked as two vehicles.")) {
  return change((value, expected) => sendRuling(first, second, value, expected), same, before, outcome);
}

/** Join two tracklets' whole vehicles. A ruling moves only what can follow it, so this checks that the rest did. */
export async function joinVehicles(...tracklets) {
  const journeys = await Promise.all(tracklets.map((id) => get(`vehicles/${id}`)));
  const ids = journeys.map((journey) => journey.id);
  if (ids[0] === ids[1]) throw new Error(`that is already part of vehicle ${ids[0]}`);
  const partsThem = ({ first, second, same }) =>
    same === false && ids.every((id) => id === first.vehicle_id || id === second.vehicle_id);
  if ((await get("corrections", { vehicle: ids[0] })).some(partsThem)) {
    throw new Error(`#${ids[0]} and #${ids[1]} are marked as two vehicles. Withdraw that ruling in either journey`);
  }
  await rule(...tracklets, true, null, async () => {
    const kept = new Set((await get(`vehicles/${tracklets[0]}`)).visits.map((visit) => visit.tracklet_id));
    const left = journeys.flatMap((journey) => journey.visits).filter((visit) => !kept.has(visit.tracklet_id));
    if (!left.length) return JOINED;
    return `${JOINED} It cannot also hold ${count(left.length, "other sighting")} of the two, now split off.`;
  });
}

export function ruleClass(tracklet, name, before = null) {
  const sendClass = (vehicle_class, expected) => send("class-corrections", { tracklet, vehicle_class, expected });
  return change(sendClass, name, before, () => `The class is now ${name}.`);
}

/** The second click of a double click does nothing: by then another vehicle's button may lie under the pointer. */
export const rulingButton = (name, label, act) => h(name, { onclick: (event) => event.detail < 2 && act() }, label);

export function withdrawButton({ first, second, same, vehicle_class }) {
  return rulingButton("button.small", "Withdraw", () =>
    second
      ? rule(first.tracklet_id, second.tracklet_id, null, same)
      : ruleClass(first.tracklet_id, null, vehicle_class),
  );
}

export function verdictPill({ second, same, vehicle_class }) {
  if (!second) return h("span.pill", {}, `Class: ${vehicle_class}`);
  return same ? h("span.pill.good", {}, "One vehicle") : h("span.pill.bad", {}, "Two vehicles");
}
