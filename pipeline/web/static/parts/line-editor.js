// One camera's lines and region: the picture, the counts that they would give, and their YAML.

import { latestOnly, post, site } from "../api.js";
import { h, show, showEach, toast } from "../dom.js";
import { capital, period } from "../words.js";
import { barsOf, groups, total } from "./chart.js";
import { asYaml, draftOf, draftedCameras, keepDraft, linesByName, storedDrawing } from "./drafts.js";
import { drawingBoard } from "./drawing-board.js";
import { panel } from "./figures-view.js";
import { turningMatrix } from "./turns.js";

const HINTS = {
  Lines:
    "Drag across a lane to add a line, and drag its ends to move it. Tracks are coloured by heading and end in a dot.",
  Region:
    "Click to add a corner, drag to move one, and double-click to remove one. A region applies to new video, so these counts ignore it.",
};

/** `stored` is the camera's answer of /api/lines. `question` gives the period and class to count. */
export function lineEditor(stored, picture, question) {
  const drawing = draftOf(stored.camera) ?? storedDrawing(stored);
  const [hint, rows, problem, matrix, counted] = [
    h("p.quiet.note"),
    h("div.line-list"),
    h("p.problem", { role: "alert" }),
    h("div"),
    h("span"),
  ];
  const yaml = h("textarea", { readonly: true, wrap: "off", "aria-label": "YAML" });
  const [known, unsaved] = [h("datalist", { id: "line-names" }), h("p.quiet.note")];
  const tools = Object.keys(HINTS).map((name) => h("button", { onclick: () => choose(name) }, name));
  const action = h("button", { onclick: () => (tool === "Lines" ? addLine() : edit(() => drawing.region.splice(0))) });
  let [tool, counting, lastTurn] = ["Lines", Promise.resolve(), 0];
  const board = drawingBoard(drawing, {
    picture,
    size: stored.size,
    isRegion: () => tool === "Region",
    newName,
    onChange,
  });

  function namesElsewhere() {
    const others = draftedCameras().filter((camera) => camera !== stored.camera);
    const kept = site.lines.filter(({ cameras }) =>
      cameras.some((camera) => ![stored.camera, ...others].includes(camera)),
    );
    return [...new Set([...kept, ...others.flatMap((camera) => draftOf(camera).lines)].map((line) => line.name))];
  }

  function newName() {
    const taken = [...namesElsewhere(), ...drawing.lines.map((line) => line.name)].map((name) => name.toLowerCase());
    let number = 1;
    while (taken.includes(`line-${number}`)) number += 1;
    return `line-${number}`;
  }

  function choose(name) {
    tool = name;
    tools.forEach((button) => (button.ariaPressed = button.textContent === name));
    show(hint, picture ? null : "This camera has no picture yet; its next run makes one. ", HINTS[name]);
    show(action, name === "Lines" ? "Add a line" : "Clear the region");
    board.draw();
  }

  const edit = (change) => (change(), board.draw(), onChange());

  function addLine() {
    const line = { name: newName(), ends: [0.4, 0.6].map((across) => [across, 0.5]) };
    drawing.lines.push(line);
    board.draw();
    onChange(line);
  }

  /** `added` is a line that is new, and so wants a name. */
  function onChange(added) {
    keepDraft(stored, drawing);
    if (rows.children.length !== drawing.lines.length) show(rows, drawing.lines.map(row));
    if (drawing.lines.includes(added) && matchMedia("(hover)").matches) rows.lastChild.firstChild.select();
    yaml.value = asYaml(drawing);
    yaml.rows = Math.max(3, yaml.value.split("\n").length);
    show(unsaved, draftedCameras().length > 0 && `Changed here and not yet stored: ${draftedCameras().join(", ")}.`);
    count();
  }

  function row(line) {
    const onchange = ({ target }) => {
      const typed = target.value.trim();
      const isTyped = (name) => name.toLowerCase() === typed.toLowerCase();
      if (!typed || drawing.lines.some((other) => other !== line && isTyped(other.name))) {
        toast("Each of a camera's lines needs a name of its own.");
      } else edit(() => (line.name = namesElsewhere().find(isTyped) ?? typed)); // one place has one spelling
      target.value = line.name;
    };
    const name = h("input", {
      value: line.name,
      list: known.id,
      maxlength: 100,
      "aria-label": "The line's name",
      onchange,
    });
    const onclick = (event) => event.detail < 2 && edit(() => drawing.lines.splice(drawing.lines.indexOf(line), 1));
    return h("div.line", {}, name, h("output"), h("button.close", { "aria-label": "Remove the line", onclick }, "×"));
  }

  const load = latestOnly(
    ({ start, end, crossings, movements }) => {
      const byLine = new Map(groups(crossings, "line"));
      const sum = (own) => barsOf(own)[0].vehicles?.toLocaleString("en") ?? "not observed";
      board.showCounts(new Map([...byLine].map(([name, own]) => [name, sum(own)])));
      rows.querySelectorAll("output").forEach((output, index) => {
        const { name } = drawing.lines[index];
        const own = byLine.get(name) ?? [];
        const ways = own.map((way) => `${total([way]).toLocaleString("en")} ${way.direction}`).join(", ");
        const note = namesElsewhere().includes(name) ? "with other cameras" : ways; // whose up is not this one's
        show(output, own.length > 0 && [h("strong", {}, sum(own)), " ", h("span.quiet", {}, note)]);
      });
      show(problem);
      show(counted, start && period(start, end));
      showEach(matrix, movements.length ? [movements] : [], turningMatrix);
    },
    (error) => show(problem, capital(error.message)),
  );

  /** One request at a time, since a held arrow key moves a line many times a second. */
  function count() {
    const turn = (lastTurn += 1);
    return (counting = counting.then(() => turn === lastTurn && askForCounts()));
  }

  function askForCounts() {
    const drafts = draftedCameras()
      .filter((id) => site.cameras.some((camera) => camera.id === id))
      .map((id) => [id, draftOf(id)]);
    const cameras = [...drafts, [stored.camera, draftOf(stored.camera) ?? storedDrawing(stored)]].map(([id, each]) => [
      id,
      linesByName(each),
    ]);
    return load(post("lines/preview", { cameras: Object.fromEntries(cameras) }, question()));
  }

  async function copy() {
    yaml.select();
    try {
      await navigator.clipboard.writeText(yaml.value);
      toast("Copied.");
    } catch {
      toast("It is selected: copy it with Ctrl+C."); // only a secure page may use the clipboard
    }
  }

  function discard() {
    const before = { ...drawing };
    const become = (other) => (show(rows), edit(() => Object.assign(drawing, other)));
    become(storedDrawing(stored));
    toast("Back to what is stored.", () => become(before));
  }

  show(
    known,
    namesElsewhere().map((value) => h("option", { value })),
  );
  board.showTracks(stored.tracks);
  choose(tool);
  onChange();
  const apply = [
    "Put it under this camera in the cameras file, in place of those keys. Then run ",
    h("code", {}, "python -m pipeline.lines --cameras FILE"),
    ", which needs no video.",
  ];
  const element = h(
    "div.panels.editor",
    {},
    h(
      "section.panel",
      {},
      h("div.line", {}, tools, h("span.spacer"), action, h("button", { onclick: discard }, "Discard changes")),
      board.element,
      hint,
    ),
    h(
      "div.stack",
      {},
      panel(
        "section.panel",
        "Vehicles over each line",
        counted,
        null,
        rows,
        known,
        problem,
        h("p.quiet.note", {}, "One name in several cameras is one place."),
      ),
      panel(
        "section.panel",
        "YAML",
        null,
        h("button.primary", { onclick: copy }, "Copy"),
        yaml,
        h("p.quiet.note", {}, apply),
        unsaved,
      ),
    ),
    panel("section.panel.wide", "Turning counts", "with the lines of all cameras", null, matrix),
  );
  return { element, count, showTracks: board.showTracks };
}
