// Building the page. Strings only ever become text nodes, so a camera's name cannot become markup.

import { capital } from "./words.js";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // Through the object model, since the content security policy forbids style attributes.
    else if (name === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, children);
}

/** An HTML element, named like "div.card.open". */
export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

export function svg(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return fill(element, { class: classes.join(" ") || null, ...attributes }, children);
}

/** Replace an element's children, leaving out null and false. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Make an element's children match `items`. Unchanged ones stay, so pictures do not blink and focus is kept. */
export function showEach(element, items, build) {
  const old = Map.groupBy(element.children, (child) => child.shows);
  const keys = items.map((item) => JSON.stringify(item));
  const wanted = keys.map((key, index) => old.get(key)?.pop() ?? Object.assign(build(items[index]), { shows: key }));
  const restore = noteReadersPlace(element);
  [...old.values()].flat().forEach((child) => child.remove());
  wanted.forEach(
    (child, i) => element.children[i] === child || element.insertBefore(child, element.children[i] ?? null),
  );
  restore();
  return element;
}

/** Returns a function that gives the scroll positions and the focus to whatever has replaced their elements. */
function noteReadersPlace(element) {
  const all = (selector) => [element, ...element.querySelectorAll(selector)];
  const scrolled = all(".scrolls").map((each) => [each.scrollLeft, each.scrollTop]);
  const focused = document.activeElement;
  const order = all("a, [tabindex]").indexOf(focused);
  const hadFocus = element.contains(focused);
  return () => {
    all(".scrolls").forEach((each, index) => scrolled[index]?.some(Boolean) && each.scrollTo(...scrolled[index]));
    // Not to another button: a second press would act on something else.
    if (hadFocus && !focused.isConnected) all("a, [tabindex]")[Math.max(order, 0)]?.focus({ preventScroll: true });
  };
}

export const notice = (title, ...more) => h("div.notice", {}, h("strong", {}, title), h("p", {}, more));

/** `columns` maps each title to a function of the row. A title that starts with ">" is aligned right. */
export function table(columns, rows) {
  const cell = (tag, title, content) =>
    h(title.startsWith(">") ? `${tag}.number` : tag, { "data-title": title.replace(">", "") }, content);
  const titles = Object.keys(columns);
  const head = h(
    "tr",
    {},
    titles.map((title) => cell("th", title, title.replace(">", ""))),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      titles.map((title) => cell("td", title, columns[title](row))),
    ),
  );
  return h("div.scrolls", {}, h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
}

let toastTimer;

export function toast(message, undo) {
  const element = document.getElementById("toast");
  const onclick = () => (show(element), undo());
  show(element, h("span", {}, message), undo && h("button", { onclick }, "Undo"));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => show(element), 10_000);
}

export const toastError = (error) => toast(capital(error.message));
