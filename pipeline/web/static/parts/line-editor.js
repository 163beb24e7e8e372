// One camera's lines and region: the picture, the counts that they would give, and their YAML.

import { latestOnly, post } from "../api.js";
import { h, show, showEach, toast } from "../dom.js";
import { capital, period } from "../words.js";
import { groups } from "./chart.js";
import { asYaml, draftOf, draftedCameras, keepDraft, linesToCount, namesElsewhere, storedDrawing } from "./drafts.js";
import { drawingBoard } from "./drawing-board.js";
import { panel } from "./figures-view.js";
import { lineList, lineTotal } from "./line-list.js";
import { turningMatrix } from "./turns.js";

const HINTS = {
  Lines: "Drag across a lane to add a line, and drag its ends to move it. Tracks are coloured by heading.",
  Region: "Click to add a corner, drag to move it, double-click to remove it. It applies only to new video.",
};

/** `stored` is the camera's answer of /api/lines. `question` gives the period and class to count. */
export function lineEditor(stored, picture, question) {
  let [tool, counting, lastTurn] = ["Lines", Promise.resolve(), 0];
  const drawing = draftOf(stored.camera) ?? storedDrawing(stored);
  const list = lineList(drawing, namesElsewhere(stored.camera), edit);
  const isRegion = () => tool === "Region";
  const board = drawingBoard(drawing, { picture, size: stored.size, isRegion, newName: list.newName, onChange });
  const yaml = yamlPanel();
  const tools = Object.keys(HINTS).map((name) => h("button", { onclick: () => choose(name) }, name));
  const action = h("button", { onclick: () => (isRegion() ? edit(() => drawing.region.splice(0)) : addLine()) });
  const [hint, counted, matrix] = [h("p.quiet.note"), h("span"), h("div")];
  const problem = h("p.problem", { role: "alert" });

  function choose(name) {
    tool = name;
    tools.forEach((button) => (button.ariaPressed = button.textContent === name));
    show(hint, picture ? null : "This camera has no picture yet; its next run makes one. ", HINTS[name]);
    show(action, isRegion() ? "Clear the region" : "Add a line");
    board.draw();
  }

  function edit(change, added) {
    change();
    board.draw();
    onChange(added);
  }

  function addLine() {
    const line = { name: list.newName(), ends: [0.4, 0.6].map((across) => [across, 0.5]) };
    edit(() => drawing.lines.push(line), line);
  }

  function discard() {
    const before = { ...drawing };
    edit(() => Object.assign(drawing, storedDrawing(stored)));
    toast("Back to what is stored.", () => edit(() => Object.assign(drawing, before)));
  }

  function onChange(added) {
    keepDraft(stored, drawing);
    list.draw(added);
    yaml.draw(drawing);
    count();
  }

  const load = latestOnly(
    ({ start, end, crossings, movements }) => {
      const byLine = groups(crossings, "line");
      board.showCounts(new Map(byLine.map(([name, rows]) => [name, lineTotal(rows)])));
      list.showCounts(new Map(byLine));
      show(problem);
      show(counted, start && period(start, end));
      showEach(matrix, movements.length ? [movements] : [], turningMatrix);
    },
    (error) => show(problem, capital(error.message)),
  );

  /** One request at a time, since a held arrow key moves a line many times a second. */
  function count() {
    const turn = (lastTurn += 1);
    const ask = () => load(post("lines/preview", { cameras: linesToCount(stored) }, question()));
    return (counting = counting.then(() => turn === lastTurn && ask()));
  }

  board.showTracks(stored.tracks);
  choose(tool);
  onChange();
  const toolbar = h("div.line", {}, tools, h("span.spacer"), action, h("button", { onclick: discard }, "Discard"));
  const note = h("p.quiet.note", {}, "One name in several cameras is one place.");
  const counts = panel("section.panel", "Vehicles over each line", counted, null, list.element, problem, note);
  const element = h(
    "div.panels.editor",
    {},
    h("section.panel", {}, toolbar, board.element, hint),
    h("div.stack", {}, counts, yaml.element),
    panel("section.panel.wide", "Turning counts", "with the lines of all cameras", null, matrix),
  );
  return { element, count, showTracks: board.showTracks };
}

function yamlPanel() {
  const text = h("textarea", { readonly: true, wrap: "off", "aria-label": "YAML", placeholder: "Nothing is drawn." });
  const unsaved = h("p.quiet.note");
  const command = h("code", {}, "python -m pipeline.lines --cameras FILE");
  const note = h(
    "p.quiet.note",
    {},
    "Put it under this camera in the cameras file. Then, with no video, run ",
    command,
  );

  async function copy() {
    text.select();
    try {
      await navigator.clipboard.writeText(text.value);
      toast("Copied.");
    } catch {
      toast("It is selected: copy it with Ctrl+C."); // only a secure page may use the clipboard
    }
  }

  function draw(drawing) {
    text.value = asYaml(drawing);
    text.rows = Math.max(3, text.value.split("\n").length);
    show(unsaved, draftedCameras().length > 0 && `Changed here and not yet stored: ${draftedCameras().join(", ")}.`);
  }

  const button = h("button.primary", { onclick: copy }, "Copy");
  return { element: panel("section.panel", "YAML", null, button, text, note, unsaved), draw };
}
