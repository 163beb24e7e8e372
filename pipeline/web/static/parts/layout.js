// Where to draw each camera: where it stands, or else so that neighbours on the road are neighbours on the page.

const METRES_PER_DEGREE = 111_195;
const ROUNDS = 200;

/** Points within a box, by camera id. `metresPerUnit` is null for a diagram that is not to scale. */
export function layOut({ cameras, links }, width, height, margin) {
  const surveyed = cameras.every((camera) => camera.latitude != null) && cameras.length > 1;
  const points = surveyed ? project(cameras) : lengthwise(byRoads(cameras, links));
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const fit = Math.min((width - 2.8 * margin) / (right - left), (height - 2 * margin) / (bottom - top));
  const scale = Number.isFinite(fit) ? fit : 0;
  const placed = points.map(([x, y]) => [
    width / 2 + (x - (left + right) / 2) * scale,
    height / 2 + (y - (top + bottom) / 2) * scale,
  ]);
  separate(placed, margin * 0.8);
  const metresPerUnit = surveyed && scale ? 1 / scale : null;
  return { points: new Map(cameras.map((camera, index) => [camera.id, placed[index]])), metresPerUnit };
}

function project(cameras) {
  const narrowing = Math.cos((cameras[0].latitude * Math.PI) / 180);
  return cameras.map(({ latitude, longitude }) => [
    longitude * narrowing * METRES_PER_DEGREE,
    -latitude * METRES_PER_DEGREE,
  ]);
}

/** Stress majorization, with the number of hops between two cameras as their ideal distance. */
function byRoads(cameras, links) {
  const ids = cameras.map((camera) => camera.id);
  const hops = ids.map((a) => ids.map((b) => (a === b ? 0 : Infinity)));
  for (const [a, b] of links.map((ends) => ends.map((id) => ids.indexOf(id)))) hops[a][b] = hops[b][a] = 1;
  for (const k of ids.keys()) {
    for (const row of hops) for (const j of ids.keys()) row[j] = Math.min(row[j], row[k] + hops[k][j]);
  }
  const unconnected = Math.max(...hops.flat().filter(Number.isFinite)) + 0.5;
  const points = ids.map((_, i) => [
    -Math.cos((2 * Math.PI * i) / ids.length),
    Math.sin((2 * Math.PI * i) / ids.length),
  ]);
  for (let round = 0; round < ROUNDS && ids.length > 1; round++) {
    points.forEach(([x, y], i) => {
      let [sumX, sumY, total] = [0, 0, 0];
      points.forEach(([otherX, otherY], j) => {
        if (i === j) return;
        const ideal = Math.min(hops[i][j], unconnected);
        const stretch = ideal / (Math.hypot(x - otherX, y - otherY) || 1);
        sumX += (otherX + (x - otherX) * stretch) / ideal ** 2;
        sumY += (otherY + (y - otherY) * stretch) / ideal ** 2;
        total += 1 / ideal ** 2;
      });
      points[i] = [sumX / total, sumY / total];
    });
  }
  return points;
}

/** Turned so that the longest extent runs across the page. */
function lengthwise(points) {
  const mean = (term) => points.reduce((sum, point) => sum + term(...point), 0) / points.length;
  const [cx, cy] = [mean((x) => x), mean((_, y) => y)];
  const angle =
    Math.atan2(
      2 * mean((x, y) => (x - cx) * (y - cy)),
      mean((x, y) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  return points.map(([x, y]) => [x * Math.cos(angle) + y * Math.sin(angle), y * Math.cos(angle) - x * Math.sin(angle)]);
}

/** Cameras on one pole would otherwise hide each other. */
function separate(points, least) {
  for (let round = 0; round < 20; round++) {
    points.forEach((a, i) => {
      for (const b of points.slice(0, i)) {
        const overlap = least - Math.hypot(a[0] - b[0], a[1] - b[1]);
        if (overlap <= 0) continue;
        const angle = overlap === least ? i : Math.atan2(a[1] - b[1], a[0] - b[0]);
        [Math.cos(angle), Math.sin(angle)].forEach((part, axis) => {
          a[axis] += (part * overlap) / 2;
          b[axis] -= (part * overlap) / 2;
        });
      }
    });
  }
}
