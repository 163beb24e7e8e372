// Where the user is, kept in the address so that any view can be bookmarked: #/vehicles?class=bus&open=12

const SHARED = ["since", "until", "class", "colour"]; // filters that follow the user from tab to tab

const lastSeen = new Map();

export function here() {
  const [, view = "vehicles", query = ""] = location.hash.match(/^#\/(\w+)\??(.*)$/) ?? [];
  return { ...Object.fromEntries(new URLSearchParams(query)), view };
}

/** Every link keeps the time zone. */
export function link({ view, ...parameters }) {
  const entries = Object.entries({ timezone: here().timezone, ...parameters });
  const query = new URLSearchParams(entries.filter(([, value]) => value != null && value !== "").sort());
  return `#/${view}${query.size ? "?" : ""}${query}`;
}

export function go(changes) {
  location.hash = link({ ...here(), ...changes });
}

/** Change the address without adding a step to go back through. */
export const amend = (changes) => history.replaceState(null, "", link({ ...here(), ...changes }));

export const remember = () => lastSeen.set(here().view, here());

/** To a view as the user left it, but with the present filters. */
export function tabLink(view, changes) {
  const shared = Object.fromEntries([...SHARED, "timezone"].map((name) => [name, here()[name]]));
  return link({ ...lastSeen.get(view), ...shared, ...changes, view });
}
