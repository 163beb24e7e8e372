// Hearing of changes while a run is writing.

const KINDS = ["sighting", "crossing", "match", "merge", "erasure", "ruling", "rematch"];
const LEAST_PAUSE_MS = 1000;
const RETRY_MS = 3000;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls `refresh` after changes. The slower it is, the less often, so that a busy site's page cannot hog the server.
 * Returns a function by which to report a change that has no event.
 */
export function followChanges(refresh) {
  let [source, stale, busy] = [null, false, false];

  async function changed() {
    stale = true;
    if (busy) return;
    for (busy = true; stale;) {
      stale = false;
      const began = performance.now();
      await refresh();
      await sleep(Math.max(LEAST_PAUSE_MS, 5 * (performance.now() - began)));
    }
    busy = false;
  }

  // A browser allows six connections to a host, so hidden tabs give theirs up.
  function connect() {
    source?.close();
    if (document.hidden) return;
    source = new EventSource("api/events");
    for (const kind of ["open", ...KINDS]) source.addEventListener(kind, changed);
    source.onerror = ({ target }) => target.readyState === EventSource.CLOSED && setTimeout(connect, RETRY_MS);
  }

  addEventListener("focus", changed); // the user may have been to a terminal, and stored other lines
  document.addEventListener("visibilitychange", connect);
  connect();
  return changed;
}
