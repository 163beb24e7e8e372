// The bar of filters above a view. Its controls change the address, and show what that says.

import { site } from "../api.js";
import { h, show } from "../dom.js";
import { addressFor, isPinned, wordsFor } from "../period.js";
import { go, here } from "../place.js";
import { period } from "../words.js";

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** `sync` makes the controls say what the address says. On a narrow screen they fold away behind a button. */
export function filterBar(...controls) {
  const onclick = () => (toggle.ariaExpanded = toggle.ariaExpanded !== "true");
  const toggle = h("button.toggle", { "aria-expanded": "false", onclick });
  const [fields, meant] = [h("div.fields", {}, controls), h("p.period.quiet")];

  function sync() {
    const all = [...fields.querySelectorAll("[name]")];
    for (const control of all.filter((each) => !each.typing)) {
      control.value = control.matches(".time") ? wordsFor(control.name) : (here()[control.name] ?? "");
    }
    all.forEach((control) => control.sync?.());
    show(toggle, "Filters", h("span.badge", {}, all.filter((control) => here()[control.name]).length || null));
    const { since, until, timezone } = here();
    show(meant, isPinned() && (since || until) ? `${period(since, until)} (${timezone})` : null);
  }

  return { element: h("div.filters", {}, toggle, fields, meant), sync };
}

export function textFilter(name, label, placeholder, changes = (text) => ({ [name]: text })) {
  const oninput = ({ target }) => (target.typing = true);
  const onchange = ({ target }) => ((target.typing = false), go(changes(target.value.trim())));
  return field(label, h("input", { name, placeholder, oninput, onchange, autocomplete: "off", spellcheck: "false" }));
}

/** A choice is a value, or a pair of a value and its label. */
function option(choice) {
  const [value, text] = Array.isArray(choice) ? choice : [choice, choice];
  return h("option", { value }, text);
}

/** `none` is the label for no choice. */
export function choiceFilter(name, label, choices, none = "Any") {
  const onchange = ({ target }) => go({ [name]: target.value });
  return field(label, h("select", { name, onchange }, [["", none], ...choices].map(option)));
}

/** The choices of a `severalFilter`, from the address. A name can hold a comma, but not a line break. */
export const namesIn = (text) => text?.split("\n") ?? [];

/** `groups` are lists of choices, by heading. */
export function severalFilter(name, label, groups) {
  const chosen = () => namesIn(here()[name]);
  const choose = (names) => go({ [name]: [...new Set(names)].join("\n") });
  const group = ([label, choices]) => choices.length > 0 && h("optgroup", { label }, choices.map(option));
  const onchange = ({ target }) => choose([...chosen(), target.value]);
  const select = h(
    "select",
    { name, onchange, "aria-label": label },
    option(["", "Add…"]),
    Object.entries(groups).map(group),
  );
  const chip = (each) =>
    h("button", { title: "Remove", onclick: () => choose(chosen().filter((other) => other !== each)) }, `${each} ×`);
  const chips = h("span.chips");
  select.sync = () => ((select.value = ""), show(chips, chosen().map(chip)));
  return h("div.field.several", {}, h("span", {}, label), h("div.line", {}, chips, select));
}

/** Both ends are sent together, since each can depend on the other. */
export function periodFilters(since = "08:00, today, 2h ago") {
  const both = () => Object.fromEntries(inputs.map(({ name, value }) => [name, addressFor(name, value.trim())]));
  const fields = [textFilter("since", "From", since, both), textFilter("until", "Until", "now", both)];
  const inputs = fields.map((each) => each.lastChild);
  inputs.forEach((input) => input.classList.add("time"));
  return fields;
}

export const cameraIds = () => site.cameras.map((camera) => camera.id);
export const cameraFilter = (name, label) => choiceFilter(name, label, cameraIds());
export const classFilter = () => choiceFilter("class", "Class", site.classes);
export const colourFilter = () => choiceFilter("colour", "Colour", site.colours);

export const breakdownFilters = () => [
  choiceFilter("interval", "Interval", ["1m", "5m", "15m", "1h", "1d"], "Whole period"),
  choiceFilter("by_class", "Classes", [["true", "Each apart"]], "Together"),
];
