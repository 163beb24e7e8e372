// Links to an answer as a file.

import { apiUrl, fetchFile, site } from "../api.js";
import { h, toast, toastError } from "../dom.js";
import { here } from "../place.js";

const stamp = (time) => time.slice(0, 19).replace("T", "_").replaceAll(":", "").replace(/00$/, "");

/** Such as flows_car_2026-03-02_0800_to_0900. An end that was left open is that of the footage. */
function fileName(path, question, start, end) {
  const ends = [start ?? question.since ?? site.footage_start, end ?? question.until ?? site.footage_end];
  const [first, last] = ends.map((time) => time && stamp(time));
  const span = first && last && `${first}_to_${last.replace(first.slice(0, 11), "")}`;
  return [path.replace("/", "-"), question.colour, question.class, span].filter(Boolean).join("_");
}

/** `start` and `end` are the period of the answer, where that is known. */
export function downloads(path, question, { start, end, mapped = true } = {}) {
  const name = fileName(path, question, start, end);
  const file = (label, format, suffix) =>
    h("a", { href: apiUrl(path, { ...question, format }), download: `${name}.${suffix}` }, label);
  const located = mapped && site.cameras.some((camera) => camera.latitude != null);
  return h("span.downloads", {}, file("CSV", "csv-excel", "csv"), located && file("GeoJSON", "geojson", "geojson"));
}

/** The survey's workbook. It takes a while to make, and may be refused, so it is fetched before it is saved. */
export function reportButton({ since, until, class: kind }, { start, end }) {
  const question = { since, until, class: kind };
  const onclick = async ({ currentTarget: button }) => {
    button.disabled = true;
    toast("Making the report.");
    try {
      const href = URL.createObjectURL(await fetchFile("report", { ...question, timezone: here().timezone }));
      h("a", { href, download: `${fileName("survey", question, start, end)}.xlsx` }).click();
      URL.revokeObjectURL(href);
      toast("The report is in your downloads.");
    } catch (error) {
      toastError(error);
    }
    button.disabled = false;
  };
  return h("button.small", { onclick }, "Report (.xlsx)");
}
