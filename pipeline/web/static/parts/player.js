// Playing a journey's passes from the recordings.

import { fetchFile, latestOnly } from "../api.js";
import { h, show } from "../dom.js";
import { capital, clock } from "../words.js";
import { cameraChip } from "./labels.js";

let source; // one video is held at a time

/** `passes` are the visits whose recordings still exist. Each leads on to the next. */
export function player(passes) {
  const title = h("h3", {}, "Video");
  if (!passes.length) return h("section", {}, title, h("p.quiet", {}, "There is no recording of it to play."));
  const screen = h("div");
  const button = ({ camera, entered_at }, index) =>
    h("button", { onclick: () => play(index) }, "▶", cameraChip(camera), h("time.quiet", {}, clock(entered_at)));
  const buttons = passes.map(button);
  const video = h("video", { controls: true, playsinline: true, autoplay: true });
  video.muted = true; // or browsers would not go on to the next by themselves

  const load = latestOnly(
    (file) => {
      URL.revokeObjectURL(source);
      video.src = source = URL.createObjectURL(file);
      screen.classList.remove("working");
      if (!video.isConnected) show(screen, video).scrollIntoView({ block: "nearest" });
    },
    (error) => show(screen, h("p.problem", {}, capital(error.message))).classList.remove("working"),
  );

  function play(index) {
    buttons.forEach((each, other) => (each.ariaPressed = other === index));
    video.onended = () => passes[index + 1] && play(index + 1);
    screen.classList.add("working");
    if (!video.isConnected) show(screen, "Cutting the pass from its recording.");
    load(fetchFile(`tracklets/${passes[index].tracklet_id}/video`));
  }

  return h("section.player", {}, title, h("div.line", {}, buttons), screen);
}
