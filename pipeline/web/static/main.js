// The frame around the views: navigation and the header.
// A view has an `element`, and may have `update` (the address changed), `refresh` (the data did), `onHealth` and `onKey`.

import { get, site } from "./api.js";
import { h, show, toastError } from "./dom.js";
import { followChanges } from "./live.js";
import { failure } from "./parts/labels.js";
import { pinPeriod } from "./period.js";
import { amend, go, here, remember, tabLink } from "./place.js";
import { signInByLink, signInForm, signOut } from "./session.js";
import { isWorking, needsAttention, statusOf } from "./status.js";
import { camerasView } from "./views/cameras.js";
import { flowsView } from "./views/flows.js";
import { linesView } from "./views/lines.js";
import { movementsView } from "./views/movements.js";
import { reviewView } from "./views/review.js";
import { rulingsView } from "./views/rulings.js";
import { searchFor, searchView } from "./views/search.js";
import { staysView } from "./views/stays.js";
import { vehiclesView } from "./views/vehicles.js";
import { capital } from "./words.js";

const VIEWS = {
  vehicles: vehiclesView,
  search: searchView,
  flows: flowsView,
  movements: movementsView,
  stays: staysView,
  lines: linesView,
  review: reviewView,
  rulings: rulingsView,
  cameras: camerasView,
};
const HEALTH_EVERY_MS = 3000;
const QUIET_REFRESH_MS = 30_000; // with no event, a run still observes more time and settles doubtful matches

const byId = (id) => document.getElementById(id);
const built = new Map(); // views are kept, so that each is as the user left it
let view = null;
let builtFor, health, refreshedAt;

async function navigate() {
  await pinPeriod();
  if (!Object.hasOwn(VIEWS, here().view)) amend({ view: "vehicles" });
  remember();
  for (const tab of document.querySelectorAll("nav a")) {
    const names = tab.dataset.views.split(" ");
    Object.assign(tab, { href: tabLink(names[0]), ariaCurrent: names.includes(here().view) ? "page" : null });
  }
  byId("zone").value = here().timezone ?? site.timezone;
  if (!showView()) view.update?.();
}

/** Returns whether that took another view. All are built again when their filters have new choices to offer. */
function showView() {
  const choices = JSON.stringify([site.cameras, site.classes, site.lines, here().timezone]);
  if (choices !== builtFor) built.clear();
  builtFor = choices;
  const [name, scroller] = [here().view, () => view?.element.querySelector(".page")];
  if (!Object.hasOwn(VIEWS, name) || built.get(name) === view) return false;
  if (view) view.scrolled = scroller()?.scrollTop;
  const known = built.has(name);
  if (!known) built.set(name, VIEWS[name]());
  view = built.get(name);
  show(byId("view"), view.element);
  scroller()?.scrollTo(0, view.scrolled ?? 0);
  if (health) view.onHealth?.(health);
  view.update?.();
  if (view.stale) view.refresh?.();
  view.stale = false;
  return true;
}

async function refresh({ corrected } = {}) {
  refreshedAt = performance.now();
  try {
    const [overview, doubts] = await Promise.all([get("site"), get("review")]);
    Object.assign(site, overview);
    show(byId("review-badge"), doubts.length > 99 ? "99+" : doubts.length || null);
    built.forEach((each) => (each.stale = each !== view));
    if (!showView()) await view.refresh?.({ corrected });
  } catch (error) {
    showOffline(error);
  }
}

function showStatus(text, tone, title) {
  Object.assign(byId("status"), { textContent: text, className: `pill ${tone}`, title, hidden: false });
}

function showOffline(error) {
  if (error.status === 401) location.reload();
  showStatus("Offline", "bad", capital(error.message));
}

async function checkHealth(changed) {
  try {
    if (!document.hidden) {
      health = await get("health");
      show(byId("camera-badge"), health.filter(needsAttention).length || null);
      showStatus(...statusOf(health));
      const overdue = health.some(isWorking) && performance.now() > refreshedAt + QUIET_REFRESH_MS;
      if (overdue || health.length !== site.cameras.length) changed();
      view.onHealth?.(health);
    }
  } catch (error) {
    showOffline(error);
  }
  setTimeout(checkHealth, HEALTH_EVERY_MS, changed);
}

function offerZones() {
  const zones = new Set([site.timezone, here().timezone ?? "UTC", "UTC", ...Intl.supportedValuesOf("timeZone")]);
  const options = [...zones].map((zone) => h("option", {}, zone));
  const select = Object.assign(show(byId("zone"), options), { hidden: false });
  select.onchange = () => {
    if (select.value === site.timezone) localStorage.removeItem("timezone");
    else localStorage.setItem("timezone", select.value);
    go({ timezone: select.value });
  };
}

function listen() {
  const takePhotograph = (event) => {
    const [file] = (event.dataTransfer ?? event.clipboardData).files;
    if (file) (event.preventDefault(), searchFor(file));
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", takePhotograph);
  addEventListener("paste", takePhotograph);
  addEventListener("hashchange", navigate);
  addEventListener("corrected", () => refresh({ corrected: true }));
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, select, textarea") || event.ctrlKey || event.metaKey || event.altKey;
    if (!typing) view.onKey?.(event);
  });
}

/** A zone in the address outranks the one that this browser last chose. One that the server does not know is dropped. */
async function loadSite() {
  amend({ timezone: here().timezone ?? localStorage.getItem("timezone") });
  const overview = await get("site").catch((error) => {
    if (error.status !== 400 || !here().timezone) throw error;
    toastError(error);
    amend({ timezone: null });
    return get("site");
  });
  Object.assign(site, overview);
}

async function start() {
  try {
    await signInByLink();
    await loadSite();
  } catch (error) {
    return show(byId("view"), error.status === 401 ? signInForm() : failure(error));
  }
  document.title = `${site.name} · crosscam`;
  show(byId("site-name"), site.name);
  Object.assign(byId("sign-out"), { hidden: false, onclick: signOut });
  offerZones();
  await navigate();
  listen();
  checkHealth(followChanges(refresh));
}

start();
