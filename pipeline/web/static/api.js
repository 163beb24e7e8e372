// Talking to the server.

import { here } from "./place.js";

/** The latest answer of /api/site. */
export const site = {};

export function apiUrl(path, parameters = {}) {
  const query = new URLSearchParams();
  for (const [name, values] of Object.entries({ timezone: here().timezone, ...parameters })) {
    for (const value of [values].flat()) if (value != null && value !== "") query.append(name, value);
  }
  return `api/${path}?${query}`;
}

/** Rejects with the server's own words, and its `status`. */
async function respond(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("the server cannot be reached");
  });
  if (response.ok) return response;
  const { detail = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { status: response.status });
}

/** Resolves to the body and headers. */
export async function request(path, parameters, options) {
  const response = await respond(apiUrl(path, parameters), options);
  return { body: response.status === 204 ? null : await response.json(), headers: response.headers };
}

/** Resolves to a blob. Unlike an element's `src` or a link, it can tell the user why it failed. */
export const fetchFile = async (path, parameters) =>
  (await respond(apiUrl(path, { timezone: null, ...parameters }))).blob();

export const get = async (path, parameters) => (await request(path, parameters)).body;

export async function post(path, body, parameters) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, parameters, options)).body;
}

/** Calls `show` only with the outcome of the latest call, however the replies overtake each other. */
export function latestOnly(show, showError) {
  let latest;
  return (promise) =>
    (latest = promise).then(
      (value) => promise === latest && show(value),
      (error) => promise === latest && showError(error),
    );
}
