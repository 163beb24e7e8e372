// Drawing counting lines and the region on a camera's picture.

import { fetchFile, get, latestOnly } from "../api.js";
import { h, notice, show } from "../dom.js";
import { cameraIds, choiceFilter, classFilter, filterBar, periodFilters } from "../parts/filters.js";
import { failure } from "../parts/labels.js";
import { lineEditor } from "../parts/line-editor.js";
import { here } from "../place.js";

const TRACKS = 300; // enough to show every stream of traffic, and few enough to see the road through

export function linesView() {
  const [first, ...others] = cameraIds();
  const filters = filterBar(
    choiceFilter("camera", "Camera", others, first),
    periodFilters("the latest traffic"),
    classFilter(),
  );
  const body = h("div.page");
  let camera, editor, picture, asked;

  const load = latestOnly(
    ([[stored], file]) => {
      URL.revokeObjectURL(picture);
      picture = file && URL.createObjectURL(file);
      editor = lineEditor(stored, picture, () => asked);
      show(body, editor.element);
    },
    (error) => show(body, failure(error)),
  );
  const askForLines = () => get("lines", { camera, tracks: TRACKS, timezone: null });

  function update() {
    filters.sync();
    const { since, until, class: kind, camera: wanted = first } = here();
    asked = { since, until, class: kind };
    if (!wanted) return show(body, notice("No cameras yet", "A run adds them."));
    if (wanted === camera) return editor?.count();
    [camera, editor] = [wanted, null];
    show(body, h("p.working", {}, "Loading."));
    load(Promise.all([askForLines(), fetchFile("background", { camera }).catch(() => null)]));
  }

  async function refresh() {
    const shown = editor;
    if (shown) await Promise.all([shown.count(), askForLines().then(([{ tracks }]) => shown.showTracks(tracks))]);
  }

  return { element: h("div.view", {}, filters.element, body), update, refresh };
}
