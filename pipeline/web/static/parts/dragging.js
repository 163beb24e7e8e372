// Dragging over a picture, with a mouse or a finger.

const LEAST_DRAG_PX = 5; // anything shorter is a click

/** Where an event is, as fractions of an element's width and height. */
export function spotOf({ clientX, clientY }, element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

/** Follow the pointer that went down on `handle`. If it is dragged, `onMove` and `onEnd` get its spot in `element`. */
export function drag(event, handle, element, onMove, onEnd) {
  if (event.button) return;
  const over = new AbortController();
  const listen = (type, handle) => addEventListener(type, handle, { signal: over.signal });
  let spot;
  listen("pointermove", (move) => {
    if (!spot && Math.hypot(move.clientX - event.clientX, move.clientY - event.clientY) < LEAST_DRAG_PX) return;
    handle.setPointerCapture(move.pointerId); // so that no click follows on what lies beneath
    onMove((spot = spotOf(move, element)));
  });
  for (const type of ["pointerup", "pointercancel"]) listen(type, () => (over.abort(), spot && onEnd(spot)));
}
