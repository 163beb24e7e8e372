// The frame around the views: signing in, navigation and the status bar.
// A view has an `element`, and may have `update` (the address changed), `refresh` (the data did), `onHealth` and `onKey`.

import { chosenZone, get, site } from "./api.js";
import { camerasView, isFollowed, needsAttention } from "./cameras.js";
import { h, show } from "./dom.js";
import { flowsView } from "./flows.js";
import { followChanges } from "./live.js";
import { failure } from "./parts.js";
import { here } from "./place.js";
import { reviewView } from "./review.js";
import { searchFor, searchView } from "./search.js";
import { signInByLink, signInForm, signOut } from "./session.js";
import { vehiclesView } from "./vehicles.js";
import { capital } from "./words.js";

const VIEWS = {
  vehicles: vehiclesView,
  search: searchView,
  flows: flowsView,
  review: reviewView,
  cameras: camerasView,
};
const HEALTH_EVERY_MS = 3000;

const byId = (id) => document.getElementById(id);
let [view, built, health] = [null, null, null];

/** Builds the view again only for another section, or when its filters have new cameras or classes to offer. */
function navigate() {
  const name = Object.hasOwn(VIEWS, here().view) ? here().view : "vehicles";
  const wanted = JSON.stringify([name, site.cameras, site.classes]);
  if (wanted === built) return false;
  [view, built] = [VIEWS[name](), wanted];
  show(byId("view"), view.element);
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#/${name}` ? "page" : null;
  if (health) view.onHealth?.(health);
  view.update?.();
  return true;
}

async function refresh() {
  try {
    const [overview, doubts] = await Promise.all([get("site"), get("review")]);
    Object.assign(site, overview);
    show(byId("review-badge"), doubts.length > 99 ? "99+" : doubts.length || null);
    if (!navigate()) await view.refresh?.();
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

async function checkHealth() {
  try {
    if (!document.hidden) {
      health = await get("health");
      show(byId("camera-badge"), health.filter(needsAttention).length || null);
      if (health.some(isFollowed)) showStatus("Live", "good", "A run is writing, and this page follows it");
      else showStatus("Up to date", "plain", "No run is writing. This page will follow one that starts");
      if (health.length !== site.cameras.length) await refresh();
      view.onHealth?.(health);
    }
  } catch (error) {
    showOffline(error);
  }
  setTimeout(checkHealth, HEALTH_EVERY_MS);
}

function offerZones() {
  const zones = new Set([site.timezone, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  const select = show(
    byId("zone"),
    [...zones].map((zone) => h("option", {}, zone)),
  );
  Object.assign(select, { hidden: false, value: chosenZone() ?? site.timezone });
  select.onchange = () => {
    if (select.value === site.timezone) localStorage.removeItem("timezone");
    else localStorage.setItem("timezone", select.value);
    location.reload();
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
  addEventListener("hashchange", () => navigate() || view.update?.());
  addEventListener("corrected", refresh);
  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey;
    if (!typing) view.onKey?.(event);
  });
}

async function start() {
  try {
    await signInByLink();
    Object.assign(site, await get("site"));
  } catch (error) {
    if (error.status === 400 && chosenZone()) return (localStorage.removeItem("timezone"), start());
    return show(byId("view"), error.status === 401 ? signInForm() : failure(error));
  }
  document.title = `${site.name} · crosscam`;
  show(byId("site-name"), site.name);
  Object.assign(byId("sign-out"), { hidden: false, onclick: signOut });
  offerZones();
  navigate();
  listen();
  followChanges(refresh);
  checkHealth();
}

start();
