// The status in the header: whether what the page shows is still being kept up to date.

import { count } from "./words.js";

const TONES = { running: "good", connecting: "warn", overloaded: "warn", frozen: "bad", down: "bad", failed: "bad" };

export const toneOf = ({ state, problem, run_died }) =>
  (run_died ? "bad" : TONES[state]) ?? (problem ? "warn" : "plain");
export const isWorking = (camera) => ["running", "overloaded"].includes(camera.state);
export const needsAttention = (camera) => camera.state !== "connecting" && ["warn", "bad"].includes(toneOf(camera));

/** The text, the tone and an explanation. */
export function statusOf(cameras) {
  const those = (...states) => cameras.filter((camera) => states.includes(camera.state)).length;
  const [working, lost] = [cameras.filter(isWorking).length, those("down", "frozen", "failed")];
  const following = "A run is writing, and this page follows it";
  if (working && lost) return [`Live, ${lost} of ${cameras.length} down`, "warn", following];
  if (working) return ["Live", "good", following];
  if (those("connecting")) return ["Connecting", "warn", "A run is waiting for its cameras"];
  if (those("down", "frozen")) return ["All cameras down", "bad", "A run is going, but no camera gives a picture"];
  if (cameras.some((camera) => camera.run_died)) {
    return ["Run has died", "bad", "It fell silent without stopping, so nothing new is being stored"];
  }
  const idle = "No run is writing. This page will follow one that starts";
  if (lost) return [`${count(lost, "camera")} failed`, "warn", idle];
  return [those("finished") && !those("stopped") ? "Finished" : "Not running", "plain", idle];
}
