// Search by a photograph, or by a stored tracklet.

import { get, latestOnly, request } from "../api.js";
import { h, notice, show, toastError } from "../dom.js";
import { joinVehicles, rulingButton } from "../parts/corrections.js";
import { cameraFilter, classFilter, colourFilter, filterBar, periodFilters } from "../parts/filters.js";
import { gallery } from "../parts/gallery.js";
import { crop, failure } from "../parts/labels.js";
import { preview } from "../parts/photograph.js";
import { go, here, link, tabLink } from "../place.js";

const RESULTS = 24;

let photograph = null; // kept in this tab only; the address holds just its number

export function searchFor(file) {
  if (photograph) URL.revokeObjectURL(photograph.url);
  photograph = { file, url: URL.createObjectURL(file), number: String(Date.now()), found: [] };
  location.hash = tabLink("search", { photo: photograph.number, tracklet: null, box: null, whole: null, open: null });
}

export function searchView() {
  const filters = filterBar(periodFilters(), cameraFilter("camera", "Camera"), classFilter(), colourFilter());
  const [subject, end] = [h("div.subject"), h("div.end")];
  const join = ({ like, tracklet }) =>
    like && rulingButton("button.join", "Same vehicle", () => joinVehicles(like, tracklet).catch(toastError));
  const list = gallery(subject, end, join);
  let [asked, searching] = [null, Promise.resolve()];
  let owners = []; // each tracklet on show, with its vehicle at the time

  const load = latestOnly(
    ({ photo, own, box, found = [], missed }) => {
      owners = [own, ...found].filter(Boolean);
      show(subject, describeSubject(photo, own, box));
      show(
        end,
        missed
          ? nothingFound()
          : (photo || own) && !found.length && notice("No vehicles match", "Try it with fewer filters."),
      );
      list.show(
        found.map((each) => toCard(each, own)),
        link(asked),
      );
    },
    (error) => ((owners = []), list.show([]), show(subject, chooser()), show(end, failure(error))),
  );

  function update() {
    filters.sync();
    list.refreshJourney();
    const wanted = { ...here(), open: null };
    if (asked && link(asked) === link(wanted)) return list.restorePlace();
    asked = wanted;
    const photo = photoOf(asked);
    if (photo) show(subject, describeSubject(photo, null, asked.box));
    list.show([]);
    show(end, h("p.working", {}, photo ? "Searching. The first photograph also loads the models." : "Searching."));
    searching = load(search(asked));
  }

  // Searching again at every event would shuffle the cards and send the photograph over and over.
  async function refresh({ corrected } = {}) {
    await Promise.all([searching, list.refreshJourney()]);
    if (!owners.length) return;
    const now = await get("tracklets", { id: owners.map((each) => each.tracklet_id) });
    const holds = (old) =>
      now.some((each) => each.tracklet_id === old.tracklet_id && each.vehicle_id === old.vehicle_id);
    if (corrected || !owners.every(holds)) await (searching = load(search(asked)));
  }

  return { element: h("div.view", {}, filters.element, list.element), update, refresh, onKey: list.onKey };
}

const photoOf = ({ photo }) => (photo && photograph?.number === photo ? photograph : null);

async function search(address) {
  const { since, until, camera, class: kind, colour, tracklet, box, whole } = address;
  const [photo, question] = [photoOf(address), { since, until, camera, class: kind, colour, limit: RESULTS }];
  if (photo) {
    const { body, headers } = await request(
      "similar",
      { ...question, box, crop: whole },
      { method: "POST", body: photo.file },
    );
    if (!box && !whole) photo.found = headers.get("Crosscam-Found").split(" ").filter(Boolean);
    const missed = headers.get("Crosscam-Missed") === "true";
    return { photo, box: headers.get("Crosscam-Box"), found: missed ? [] : body, missed };
  }
  if (!tracklet) return {};
  const found = await get(`tracklets/${encodeURIComponent(tracklet)}/similar`, question);
  const [own] = await get("tracklets", { id: tracklet });
  return { own, found };
}

function describeSubject(photo, own, box) {
  if (!photo && !own) return chooser();
  const picture = photo ? preview(photo, box, (box) => go({ box, whole: null, open: null })) : crop(own.tracklet_id);
  const title = photo
    ? "this photograph"
    : h("a", { href: link({ ...here(), open: own.vehicle_id }) }, `vehicle ${own.vehicle_id}`);
  const others = photo?.found.length > 1 ? "Click another box, or drag one," : "Drag a box over the picture";
  const hint = photo ? `${others} to search for that vehicle.` : "If one of these is the same vehicle, join the two.";
  const caution = "The nearest are always shown, even if none is the same vehicle.";
  return [picture, h("div", {}, h("h1", {}, "Most like ", title), h("p.quiet", {}, `${hint} ${caution}`), chooser())];
}

function nothingFound() {
  const whole = h("a", { href: link({ ...here(), whole: true }) }, "search for the whole picture");
  return notice("No vehicle was found in the photograph", "Drag a box around the one that you mean, or ", whole, ".");
}

function chooser() {
  const onchange = (event) => event.target.files[0] && searchFor(event.target.files[0]);
  return h(
    "label.drop",
    {},
    h("strong", {}, "Drop a photograph anywhere, paste one, or choose a file"),
    h("span.quiet", {}, "A crop of one vehicle, or a whole picture. It is not stored."),
    h("input", { type: "file", accept: "image/*", onchange }),
  );
}

const toCard = ({ vehicle_class, colour, ...found }, own) => ({
  ...{ vehicle_class, colour },
  id: found.vehicle_id,
  tracklet: found.tracklet_id,
  like: own?.tracklet_id,
  time: found.entered_at,
  route: [found.camera],
  tag: `Similarity ${found.similarity.toFixed(2)}`,
});
