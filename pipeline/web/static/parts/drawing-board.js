// A camera's picture with its recent tracks, on which lines and the region are drawn.

import { h, show, svg } from "../dom.js";
import { drag, spotOf } from "./dragging.js";

const SHORTEST_LINE = 0.01; // of the frame
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const NUDGE = 0.005; // of the frame, for each press of an arrow key

const rounded = (spot) => spot.map((share) => Math.round(1000 * Math.min(Math.max(share, 0), 1)) / 1000);
const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const at = ([x, y]) => ({ left: `${100 * x}%`, top: `${100 * y}%` });

/**
 * It changes `drawing` in place, and then calls `onChange`. `isRegion` says whether a click adds a corner, or else a
 * drag adds a line, which `newName` names.
 */
export function drawingBoard(drawing, { picture, size, isRegion, newName, onChange }) {
  const [tracks, shapes, labels, handles] = [svg("g.tracks"), svg("g"), h("div"), h("div")];
  const element = h(
    "div.board",
    { onpointerdown, onclick, style: { "--ratio": size ? size[0] / size[1] : 16 / 9 } },
    picture && h("img", { src: picture, alt: "The camera's view", draggable: "false", onload }),
    svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, tracks, shapes),
    labels,
    handles,
  );
  let counts = new Map();

  function onload({ target }) {
    element.style.setProperty("--ratio", target.naturalWidth / target.naturalHeight);
  }

  function drawShapes() {
    const { lines, region } = drawing;
    const outside = region.length > 2 && svg("path.outside", { d: `M0,0H1V1H0ZM${region.join("L")}Z` });
    const strokes = lines.map(({ ends }) =>
      ["path.edge", "path.stroke"].map((name) => svg(name, { d: `M${ends.join("L")}` })),
    );
    show(shapes, outside, svg("polygon.region", { points: region.join(" ") }), strokes);
    const label = ({ name, ends: [a, b] }) => {
      const middle = [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
      return h("span.label", { style: { ...at(middle), "--along": middle[0] } }, name, h("b", {}, counts.get(name)));
    };
    show(labels, lines.map(label));
  }

  function draw() {
    drawShapes();
    const ends = drawing.lines.flatMap(({ name, ends }) =>
      [0, 1].map((index) => handle(ends, index, `End ${index + 1} of ${name}`)),
    );
    show(
      handles,
      isRegion() ? drawing.region.map((_, index) => handle(drawing.region, index, `Corner ${index + 1}`)) : ends,
    );
  }

  function handle(points, index, label) {
    const move = (spot) => {
      points[index] = rounded(spot);
      Object.assign(button.style, at(points[index]));
      drawShapes();
    };
    const remove = () => isRegion() && (points.splice(index, 1), draw(), onChange());
    const onkeydown = (event) => {
      if (event.key === "Delete") remove();
      if (!NUDGES[event.key]) return;
      event.preventDefault();
      move(points[index].map((share, axis) => share + NUDGE * NUDGES[event.key][axis]));
      onChange();
    };
    const onpointerdown = (event) => (event.stopPropagation(), drag(event, button, element, move, () => onChange()));
    const onclick = (event) => event.stopPropagation();
    const events = { onpointerdown, onkeydown, onclick, ondblclick: remove };
    const button = h("button.handle", { "aria-label": label, style: at(points[index]), ...events });
    return button;
  }

  function onpointerdown(event) {
    if (isRegion()) return;
    const line = { name: newName(), ends: [rounded(spotOf(event, element))] };
    const move = (spot) => {
      line.ends[1] = rounded(spot);
      if (!drawing.lines.includes(line)) drawing.lines.push(line);
      drawShapes();
    };
    const finish = () => {
      const kept = apart(...line.ends) >= SHORTEST_LINE;
      if (!kept) drawing.lines.pop();
      draw();
      onChange(kept ? line : null);
    };
    drag(event, element, element, move, finish);
  }

  /** A new corner goes into the side that it lengthens least. */
  function onclick(event) {
    if (!isRegion() || event.detail > 1) return;
    const [{ region }, spot] = [drawing, rounded(spotOf(event, element))];
    const detours = region.map((corner, index) => {
      const before = region.at(index - 1);
      return apart(before, spot) + apart(spot, corner) - apart(before, corner);
    });
    region.splice(region.length < 3 ? region.length : detours.indexOf(Math.min(...detours)), 0, spot);
    draw();
    onChange();
  }

  draw();
  return {
    element,
    draw,
    showTracks: (recent) => show(tracks, recent.filter(({ points }) => points.length).map(trackShape)),
    showCounts: (byName) => ((counts = byName), drawShapes()),
  };
}

/** Coloured by its heading, so that the streams of traffic stand apart, with a dot where it ended. */
function trackShape({ points }) {
  const [first, last] = [points[0], points.at(-1)];
  const style = { "--heading": `${Math.atan2(last[1] - first[1], last[0] - first[0])}rad` };
  return svg("g", { style }, svg("polyline", { points: points.join(" ") }), svg("path", { d: `M${last}h0` }));
}
