// Lines and regions that are being drawn. They live in this tab until they are copied into the cameras file.
// A drawing has `lines`, each with a name and two `ends`, and a `region` of corners. Points are fractions of the frame.

import { site } from "../api.js";

const storageKey = () => `drafts of ${site.name}`;
const all = () => new Map(JSON.parse(sessionStorage.getItem(storageKey())));

/** The drawing for an answer of /api/lines. */
export const storedDrawing = ({ lines, region }) =>
  structuredClone({ lines: Object.entries(lines).map(([name, ends]) => ({ name, ends })), region: region ?? [] });

export const draftOf = (camera) => all().get(camera);
export const draftedCameras = () => site.cameras.map((camera) => camera.id).filter(draftOf);

/** A draft that is what is stored already is dropped. */
export function keepDraft(stored, drawing) {
  const text = ({ lines, region }) => JSON.stringify([lines.map((line) => JSON.stringify(line)).sort(), region]);
  const drafts = all();
  if (text(drawing) === text(storedDrawing(stored))) drafts.delete(stored.camera);
  else drafts.set(stored.camera, drawing);
  sessionStorage.setItem(storageKey(), JSON.stringify([...drafts]));
}

/** By camera, the lines of every draft and of the camera on show, as the cameras file would have them. */
export function linesToCount(stored) {
  const byName = ({ lines }) => Object.fromEntries(lines.map(({ name, ends }) => [name, ends]));
  const drafts = draftedCameras().map((camera) => [camera, byName(draftOf(camera))]);
  return { [stored.camera]: stored.lines, ...Object.fromEntries(drafts) };
}

/** The names of the other cameras' lines, drafted or else stored. */
export function namesElsewhere(own) {
  const drafted = draftedCameras().filter((camera) => camera !== own);
  const kept = site.lines.filter(({ cameras }) => cameras.some((camera) => ![own, ...drafted].includes(camera)));
  return [...new Set([...kept, ...drafted.flatMap((camera) => draftOf(camera).lines)].map((line) => line.name))];
}

/** To paste under a camera in the cameras file. */
export function asYaml({ lines, region }) {
  const isPlain = (name) => /^[a-z][\w-]*$/i.test(name) && !/^(y|n|yes|no|on|off|true|false|null)$/i.test(name);
  const points = (list) => JSON.stringify(list).replaceAll(",", ", ");
  const rows = lines.map(({ name, ends }) => `      ${isPlain(name) ? name : JSON.stringify(name)}: ${points(ends)}\n`);
  return (
    (lines.length ? `    lines:\n${rows.join("")}` : "") + (region.length > 2 ? `    region: ${points(region)}\n` : "")
  );
}
