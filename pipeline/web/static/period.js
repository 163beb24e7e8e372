// "08:00" and "2h ago" would mean something else tomorrow, or to a colleague. So the address keeps the moments meant.

import { get } from "./api.js";
import { amend, here } from "./place.js";

const ENDS = ["since", "until"];

let pinned = {};
let typed = {};

const isMoment = (text) => /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)$/.test(text);
const plain = (text = "") => (isMoment(text) ? text.slice(0, 19).replace("T", " ").replace(/:00$/, "") : text);

/** Whether the period in the address is one that the server has read. */
export const isPinned = () => [...ENDS, "timezone"].every((name) => here()[name] === pinned[name]);

/** What cannot be read is left as it is, and the view then shows the server's reason. */
export async function pinPeriod() {
  const [{ since, until }, address] = [here(), location.hash];
  if ((!since && !until) || isPinned()) return;
  const period = await get("period", { since, until }).catch(() => null);
  if (!period || location.hash !== address) return;
  amend(period);
  [pinned, typed] = [here(), { since, until }];
}

/** What an end's field shows. It keeps the user's own words, since 23:00 can be read anew once 01:00 is known. */
export const wordsFor = (end) => plain(isPinned() && !isMoment(typed[end]) ? typed[end] : here()[end]);

/** What to put in the address for a field's text. Text that was not touched stands for the exact moment. */
export const addressFor = (end, text) => (text === plain(here()[end]) ? here()[end] : text);
