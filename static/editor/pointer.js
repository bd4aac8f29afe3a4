const STILL = 5; // pixels that a hand may slip during a click

/** Turn a mouse, pen or finger into gestures on whole tokens. */
export function watchPointer(element, gestures) {
  let press = null;

  function tokenAt({ clientX, clientY }) {
    const word = document.elementFromPoint(clientX, clientY)?.closest("[data-token]");
    return word && element.contains(word) ? Number(word.dataset.token) : undefined;
  }

  /** A span's inner spaces belong to it as well. */
  function targetOf(event) {
    const word = event.target.closest("[data-token]") ?? event.target.closest("mark")?.querySelector("[data-token]");
    return word ? Number(word.dataset.token) : undefined;
  }

  const covered = () => ({ first: Math.min(press.from, press.to), last: Math.max(press.from, press.to) });

  element.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary || event.ctrlKey) return;
    const from = tokenAt(event);
    const onCode = event.target.matches(".code");
    press = { x: event.clientX, y: event.clientY, from, to: from, target: targetOf(event), onCode };
    element.setPointerCapture(event.pointerId);
  });

  element.addEventListener("pointermove", (event) => {
    if (!press) return;
    press.moved ||= Math.hypot(event.clientX - press.x, event.clientY - press.y) > STILL;
    if (!press.moved) return;
    press.to = tokenAt(event) ?? press.to;
    press.from ??= press.to; // a drag that starts in a space starts at the first word that it meets
    if (press.from !== undefined) gestures.dragging(covered());
  });

  element.addEventListener("pointerup", (event) => {
    if (!press) return;
    if (press.moved && press.from !== undefined) gestures.drag(covered(), event.shiftKey);
    else gestures.click(press.target, { onCode: press.onCode, extend: event.shiftKey });
    press = null;
  });

  element.addEventListener("pointercancel", () => {
    press = null;
    gestures.dragging(null);
  });

  element.addEventListener("contextmenu", (event) => {
    if (!event.target.closest("mark")) return;
    event.preventDefault();
    gestures.remove(targetOf(event));
  });
}
