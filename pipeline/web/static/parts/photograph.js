// A photograph in which the user picks a vehicle, by clicking one that was found or by dragging a box.

import { h } from "../dom.js";
import { drag, spotOf } from "./dragging.js";

const LEAST_SIDE_PX = 4; // of the photograph

/** Boxes are "left,top,right,bottom" in the photograph's pixels. `onChoose` is given one. */
export function preview({ url, found }, chosen, onChoose) {
  const picture = h("img", { src: url, alt: "Your photograph", draggable: "false", onload });
  const element = h("div.preview", { onpointerdown }, picture);
  const side = (index) => (index % 2 ? picture.naturalHeight : picture.naturalWidth);

  function place(outline, edges) {
    const [left, top, right, bottom] = edges.map((pixels, index) => (100 * pixels) / side(index));
    outline.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
    return outline;
  }

  function onload() {
    for (const box of new Set([...found, chosen].filter(Boolean))) {
      const about = { "aria-label": `The vehicle at ${box}`, "aria-pressed": String(box === chosen) };
      element.append(place(h("button.box", { ...about, onclick: () => onChoose(box) }), box.split(",")));
    }
  }

  function onpointerdown(event) {
    const [start, outline] = [spotOf(event, element), h("div.box.drawn")];
    const edges = (spot) =>
      [Math.min, Math.max].flatMap((end) =>
        [0, 1].map((axis) => Math.round(side(axis) * end(start[axis], spot[axis]))),
      );
    const finish = (spot) => {
      const [left, top, right, bottom] = edges(spot);
      outline.remove();
      if (Math.min(right - left, bottom - top) >= LEAST_SIDE_PX) onChoose(edges(spot).join(","));
    };
    drag(event, element, element, (spot) => element.append(place(outline, edges(spot))), finish);
  }

  return element;
}
