// The list of a drawing's lines: their names, which can be changed, and their counts.

import { h, show, toast } from "../dom.js";
import { barsOf, total } from "./chart.js";

/** The vehicles over one line, from its rows for the two ways. */
export const lineTotal = (rows) => barsOf(rows)[0].vehicles?.toLocaleString("en") ?? "not observed";

/** `elsewhere` are the names of other cameras' lines. `edit` is given a function that changes `drawing`. */
export function lineList(drawing, elsewhere, edit) {
  const rows = h("div.line-list");
  const known = h(
    "datalist",
    { id: "line-names" },
    elsewhere.map((value) => h("option", { value })),
  );
  const alike = (a) => (b) => a.toLowerCase() === b.toLowerCase();
  const ownNames = (except) => drawing.lines.filter((line) => line !== except).map((line) => line.name);

  function rename(line, typed) {
    if (!typed || ownNames(line).some(alike(typed))) toast("Each of a camera's lines needs a name of its own.");
    else edit(() => (line.name = elsewhere.find(alike(typed)) ?? typed)); // one place has one spelling
  }

  function row(line) {
    const onchange = ({ target }) => (rename(line, target.value.trim()), (target.value = line.name));
    const onclick = (event) => event.detail < 2 && edit(() => drawing.lines.splice(drawing.lines.indexOf(line), 1));
    const name = h("input", { value: line.name, list: known.id, maxlength: 100, "aria-label": "Name", onchange });
    const remove = h("button.close", { "aria-label": "Remove the line", onclick }, "×");
    return Object.assign(h("div.line", {}, name, h("output"), remove), { line });
  }

  /** Rows stay while their lines do, so that typing is not disturbed. `added` is a new line, which wants a name. */
  function draw(added) {
    const inPlace = (line, index) => rows.children[index].line === line;
    if (rows.children.length !== drawing.lines.length || !drawing.lines.every(inPlace))
      show(rows, drawing.lines.map(row));
    if (added && matchMedia("(hover)").matches) rows.lastChild.firstChild.select(); // a phone's keyboard would hide it
  }

  /** `crossings` are rows by line. A shared line's up and down are another camera's, so they are not given. */
  function showCounts(crossings) {
    for (const each of rows.children) {
      const [own, output] = [crossings.get(each.line.name), each.querySelector("output")];
      const ways = own?.map((way) => `${total([way]).toLocaleString("en")} ${way.direction}`).join(", ");
      const note = elsewhere.includes(each.line.name) ? "with other cameras" : ways;
      show(output, own && [h("strong", {}, lineTotal(own)), " ", h("span.quiet", {}, note)]);
    }
  }

  function newName() {
    let number = 1;
    while ([...elsewhere, ...ownNames()].some(alike(`line-${number}`))) number += 1;
    return `line-${number}`;
  }

  return { element: h("div", {}, rows, known), draw, showCounts, newName };
}
