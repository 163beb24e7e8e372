// A grid of vehicles, with the journey of the chosen one beside it.

import { h, showEach } from "../dom.js";
import { go, here } from "../place.js";
import { moment } from "../words.js";
import { journeyPanel } from "./journey.js";
import { camerasPassed, crop, vehicleName } from "./labels.js";

/**
 * `show` takes cards with an id, a vehicle_class, a colour, a tracklet, a time, a route, and perhaps a tag and version;
 * and a key for the question that they answer. `action` may give a card a button.
 */
export function gallery(above, below, action = () => null) {
  const grid = h("div.grid");
  const list = h("section.list", { onscroll: () => notePlace() }, above, grid, below);
  // By question: a card, and how far down the list it was. Opening a journey reflows the grid, so pixels would not do.
  const places = new Map();
  let key, open, chosen;

  const cardOf = (id) => [...grid.children].find((each) => each.dataset.id == id);
  const depth = (card) => card.getBoundingClientRect().top - list.getBoundingClientRect().top;
  const inSight = (card) => card && depth(card) > -card.offsetHeight && depth(card) < list.clientHeight;

  function notePlace() {
    if (!list.clientHeight) return; // hidden behind the journey
    const card = [cardOf(chosen), ...grid.children].find(inSight);
    const atTop = list.scrollTop === 0 && card?.dataset.id != chosen;
    if (card) places.set(key, atTop ? null : { id: card.dataset.id, depth: depth(card) });
  }

  function restorePlace() {
    const card = cardOf(places.get(key)?.id);
    list.scrollTop = card ? list.scrollTop + depth(card) - places.get(key).depth : 0;
  }

  const markOpen = () => [...grid.children].forEach((card) => (card.firstChild.ariaPressed = card.dataset.id == open));

  const journey = journeyPanel((id) => {
    const was = open;
    open = id;
    markOpen();
    if (!was !== !id) restorePlace();
    if (was && !here().open) cardOf(chosen)?.firstChild.focus({ preventScroll: true });
  });

  function choose(id) {
    chosen = id;
    notePlace();
    if (id == open) journey.element.focus();
    go({ open: id });
  }

  function show(cards, question = key) {
    showEach(grid, cards, (vehicle) => card(vehicle, () => choose(vehicle.id), action(vehicle)));
    markOpen();
    if (question === key) return;
    key = question;
    restorePlace();
  }

  return {
    element: h("div.gallery", {}, list, journey.element),
    refreshJourney: journey.refresh,
    show,
    restorePlace,
    onKey: (event) => event.key === "Escape" && here().open && go({ open: null }),
  };
}

const card = (vehicle, onclick, action) =>
  h(
    "div.card",
    { "data-id": vehicle.id },
    h(
      "button.open",
      { onclick },
      crop(vehicle.tracklet, vehicle.version),
      vehicle.tag && h("span.tag", {}, vehicle.tag),
      h("span.line", {}, vehicleName(vehicle), h("span.quiet", {}, `#${vehicle.id}`)),
      camerasPassed(vehicle.route),
      h("time.quiet", {}, moment(vehicle.time)),
    ),
    action,
  );
