// Making, showing and withdrawing rulings.
// Each says which ruling its maker saw, and the server refuses it if someone else has changed that since.

import { post } from "../api.js";
import { h, toast } from "../dom.js";
import { capital } from "../words.js";

let queue = Promise.resolve();

/** One at a time, so that an undo cannot overtake its ruling. */
function send(path, body) {
  const sent = queue.then(() => post(path, body)).finally(() => dispatchEvent(new Event("corrected")));
  queue = sent.catch((error) => toast(capital(error.message)));
  return sent;
}

export const sendRuling = (first, second, same, expected) => send("corrections", { first, second, same, expected });

/** Send `value` in place of `before`, say so, and offer to put that back. */
async function change(sendValue, value, before, message) {
  const told = () => {}; // `send` has shown why it failed
  const undo = () => sendValue(before, value).then(() => toast("Undone."), told);
  await sendValue(value, before).then(() => toast(value === null ? "Withdrawn." : message, undo), told);
}

/** Record that two tracklets are, or are not, one vehicle. `before` is the ruling on show. */
export function rule(first, second, same, before = null) {
  const message = same ? "Marked as one vehicle." : "Marked as two vehicles.";
  return change((value, expected) => sendRuling(first, second, value, expected), same, before, message);
}

export function ruleClass(tracklet, name, before = null) {
  const sendClass = (vehicle_class, expected) => send("class-corrections", { tracklet, vehicle_class, expected });
  return change(sendClass, name, before, `The class is now ${name}.`);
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
