// How each camera is doing.

import { h, notice, showEach, table } from "../dom.js";
import { cameraChip } from "../parts/labels.js";
import { toneOf } from "../status.js";
import { capital, duration, moment } from "../words.js";

const COLUMNS = {
  Camera: (camera) => cameraChip(camera.camera),
  State: (camera) => h(`span.pill.${toneOf(camera)}`, {}, capital(camera.state)),
  ">Frames a second": (camera) => camera.fps?.toFixed(1),
  ">Lag": (camera) => duration(camera.lag_seconds),
  ">Dropped frames": (camera) => camera.dropped_frames.toLocaleString("en"),
  ">Outages": (camera) => camera.outages,
  "Last frame": ({ last_seen }) => last_seen && moment(last_seen),
  Problem: ({ problem }) => problem && h("span.problem", {}, capital(problem)),
};

export function camerasView() {
  const body = h("div.panel.health");
  const draw = (cameras) => (cameras.length ? table(COLUMNS, cameras) : notice("No cameras yet", "A run adds them."));
  const intro = h("p.quiet", {}, "As the latest run reports it. The counts are those of that run.");
  return {
    element: h("div.view", {}, h("div.page", {}, h("div.column", {}, h("h1", {}, "Camera health"), intro, body))),
    onHealth: (cameras) => showEach(body, [cameras], draw),
  };
}
