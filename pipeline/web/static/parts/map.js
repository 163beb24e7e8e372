// The cameras and the roads between them, with arrows for a journey or for flows.

import { site } from "../api.js";
import { svg } from "../dom.js";
import { layOut } from "./layout.js";
import { cameraColour } from "./labels.js";

const RADIUS = 11;
const LONGEST_NAME = 18;

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const along = ([a, b, c], t) =>
  [0, 1].map((axis) => (1 - t) ** 2 * a[axis] + 2 * t * (1 - t) * b[axis] + t ** 2 * c[axis]);

/**
 * `arrows` have a from, a to, a width, and perhaps a label and title.
 * `marks` gives the text inside some cameras, and `ties` are pairs of cameras whose views overlap.
 */
export function cameraMap({ width, height, arrows, marks, ties = [] }) {
  const { points, metresPerUnit } = layOut(site, width, height, site.cameras.length > 12 ? 30 : 46);
  const between = (name) => (ends) => svg(name, { d: `M${ends.map((id) => points.get(id)).join("L")}` });
  const drawn = arrows.filter(({ from, to }) => from !== to && points.has(from) && points.has(to));
  const courses = drawn.map((arrow) => course(arrow, drawn, points));
  const names = new Map([...points.keys()].map((id) => [id, namePlate(id, points, width)]));
  const cameras = [...points].map(([id, [x, y]]) => {
    const { text, spot } = names.get(id);
    return svg(
      marks && !marks.has(id) ? "g.node.unvisited" : "g.node",
      { transform: `translate(${x} ${y})`, style: { "--hue": cameraColour(id) } },
      svg("title", {}, id),
      svg("circle", { r: RADIUS }),
      svg("text.mark", { y: 4 }, marks?.get(id)),
      svg("text.place", { x: spot[0] - x, y: spot[1] - y + 4 }, text),
    );
  });
  return svg(
    "svg.map",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Camera map" },
    site.links.map(between("path.road")),
    ties.map(between("path.tie")),
    drawn.map((arrow, index) => arrowShape(arrow, courses[index])),
    cameras,
    labels(
      drawn,
      courses,
      [...points.values()].map((at) => [...at, 2 * RADIUS]),
      [...names.values()],
    ),
    scaleBar(metresPerUnit, height),
  );
}

/** A camera's name goes on whichever side of it is furthest from its roads. */
function namePlate(id, points, mapWidth) {
  const text = [...id].length > LONGEST_NAME ? `${[...id].slice(0, LONGEST_NAME - 1).join("")}…` : id;
  const [[x, y], width] = [points.get(id), 7 * text.length];
  const neighbours = site.links
    .filter((ends) => ends.includes(id))
    .flat()
    .filter((other) => other !== id);
  const ways = neighbours.map((other) => Math.atan2(points.get(other)[1] - y, points.get(other)[0] - x));
  const crowding = ([dx, dy]) => Math.max(0.3, ...ways.map((way) => Math.cos(way - Math.atan2(dy, dx))));
  const sides = [
    [0, RADIUS + 11],
    [0, -RADIUS - 11],
    [RADIUS + 5 + width / 2, 0],
    [-RADIUS - 5 - width / 2, 0],
  ];
  const fits = ([dx]) => dx === 0 || (x + dx > width / 2 && x + dx < mapWidth - width / 2);
  const [[dx, dy]] = sides.filter(fits).sort((a, b) => crowding(a) - crowding(b));
  return { text, width, spot: [x + dx, y + dy] };
}

/** The three points of a quadratic curve. It bows only to get clear of the opposite direction, or of a camera. */
function course({ from, to }, arrows, points) {
  const [start, end] = [points.get(from), points.get(to)];
  const length = distance(start, end);
  const inTheWay = (point) =>
    point !== start && point !== end && distance(start, point) + distance(point, end) < length + 6;
  const twoWay = arrows.some((other) => other.from === to && other.to === from);
  const bow = [...points.values()].some(inTheWay) ? 0.28 : twoWay ? Math.min(0.25, 30 / length) : 0;
  const bend = [
    (start[0] + end[0]) / 2 + bow * (end[1] - start[1]),
    (start[1] + end[1]) / 2 - bow * (end[0] - start[0]),
  ];
  return [start, bend, end];
}

function arrowShape({ width, title }, [start, bend, end]) {
  const towardsBend = ([x, y], ahead, aside = 0) => {
    const angle = Math.atan2(bend[1] - y, bend[0] - x);
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    return [x + ahead * cos - aside * sin, y + ahead * sin + aside * cos];
  };
  const [gap, head] = [RADIUS + 4, 7 + 1.2 * width];
  const tip = [
    towardsBend(end, gap),
    towardsBend(end, gap + head, 0.6 * head),
    towardsBend(end, gap + head, -0.6 * head),
  ];
  const d = `M${towardsBend(start, gap)}Q${bend} ${towardsBend(end, gap + head - 1)}`;
  const parts = [svg("path", { d, "stroke-width": width }), svg("polygon", { points: tip.join(" ") })];
  return svg("g.arrow", {}, title && svg("title", {}, title), parts);
}

/** Each label sits on its arrow, as far from other arrows as it can. One that would hide something is left out. */
function labels(arrows, courses, cameras, names) {
  const taken = [...cameras, ...names.map(({ spot, width }) => [...spot, width])];
  const trails = courses.map((each) => Array.from({ length: 21 }, (_, step) => along(each, step / 20)));
  return arrows.map(({ label, title }, index) => {
    if (!label) return null;
    const width = 6.3 * label.length + 12;
    const free = ([x, y]) =>
      taken.every(([tx, ty, tw]) => Math.abs(x - tx) > (width + tw) / 2 || Math.abs(y - ty) > 21);
    const others = trails.filter((_, other) => other !== index).flat();
    const room = (spot) => Math.min(30, ...others.map((point) => distance(spot, point)));
    const spots = [0.5, 0.4, 0.6, 0.3, 0.7].map((share) => along(courses[index], share)).filter(free);
    const [spot] = spots.sort((a, b) => room(b) - room(a));
    if (!spot) return null;
    taken.push([...spot, width]);
    const plate = svg("rect", { x: -width / 2, y: -10, width, height: 20, rx: 10 });
    return svg(
      "g.flow",
      { transform: `translate(${spot})` },
      svg("title", {}, title),
      plate,
      svg("text", { y: 4 }, label),
    );
  });
}

function scaleBar(metresPerUnit, height) {
  if (!metresPerUnit) return svg("text.scale", { x: 12, y: height - 10 }, "Not to scale");
  const power = 10 ** Math.floor(Math.log10(80 * metresPerUnit));
  const metres = [5, 2, 1].map((step) => step * power).find((length) => length <= 80 * metresPerUnit);
  const units = metres / metresPerUnit;
  return [
    svg("path.scale", { d: `M12 ${height - 17}v5h${units}v-5` }),
    svg("text.scale", { x: 18 + units, y: height - 10 }, metres < 1000 ? `${metres} m` : `${metres / 1000} km`),
  ];
}
