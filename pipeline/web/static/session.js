// Signing in and out.

import { request } from "./api.js";
import { h, show } from "./dom.js";
import { capital } from "./words.js";

const tokenIn = (text) => text.match(/#token=(.*)$/)?.[1];

function signIn(token) {
  const headers = { Authorization: `Bearer ${token.trim().replace(/[^!-~]/g, "?")}` };
  return request("session", {}, { method: "POST", headers });
}

/** The server's link carries the token. It is taken out of the address, which people bookmark and pass on. */
export async function signInByLink() {
  const token = tokenIn(location.hash);
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  await signIn(token);
}

// A link pasted into a tab that already shows the page changes only what follows the #.
addEventListener("hashchange", () => tokenIn(location.hash) && location.reload());

export const signOut = () => request("session", {}, { method: "DELETE" }).finally(() => location.reload());

/** It ends by loading the page afresh, so however often it is sent, the page starts once. */
export function signInForm() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password", autofocus: true });
  const problem = h("p.problem", { role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(tokenIn(token.value) ?? token.value).then(
      () => location.reload(),
      (error) => show(problem, capital(error.message)),
    );
  };
  return h(
    "form.panel.sign-in",
    { onsubmit },
    h("h1", {}, "Sign in"),
    h("p.quiet", {}, "Open the link that the server printed when it started, or paste its token here."),
    h("label.field", {}, h("span", {}, "Access token"), token),
    h("button.primary", {}, "Sign in"),
    problem,
  );
}
