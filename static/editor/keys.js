/** Name a key press: "a", "Shift+a", "Mod+z", "Shift+ArrowLeft". Caps Lock changes nothing. */
export function keyName(event) {
  const letter = /^\p{L}$/u.test(event.key);
  // A sign needs Shift on some keyboards and not on others.
  const shift = event.shiftKey && (letter || event.key.length > 1);
  const held = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", shift && "Shift"];
  return [...held.filter(Boolean), letter ? event.key.toLowerCase() : event.key].join("+");
}

/** Return the digit of a key by its place on the keyboard, since Shift and some layouts turn digits into signs. */
export function digitOf(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || "/?".includes(event.key)) return undefined;
  const digit = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.match(/^\d$/)?.[0];
  return digit === undefined ? undefined : Number(digit);
}

/** Whether the key belongs to a field, a dialog or the focused control, and not to the editor. */
export function isSpokenFor(event) {
  const target = event.target;
  if (event.defaultPrevented || event.isComposing || target.closest("input, textarea, select, dialog[open]")) return true;
  return ["Enter", " "].includes(event.key) && Boolean(target.closest("button, a, summary"));
}

export const EDITING = {
  ArrowRight: (editor) => editor.moveByWord(1),
  ArrowLeft: (editor) => editor.moveByWord(-1),
  ArrowDown: (editor) => editor.moveByLine(1),
  ArrowUp: (editor) => editor.moveByLine(-1),
  Home: (editor) => editor.moveByWord(1, -1),
  End: (editor) => editor.moveByWord(-1, editor.passage.words.length),
  j: (editor) => editor.moveBySpan(1),
  k: (editor) => editor.moveBySpan(-1),
  u: (editor) => editor.moveByDoubt(1),
  "Shift+u": (editor) => editor.moveByDoubt(-1),
  "Shift+ArrowRight": (editor) => editor.moveEdge("last", 1),
  "Shift+ArrowLeft": (editor) => editor.moveEdge("last", -1),
  ",": (editor) => editor.moveEdge("first", -1),
  ".": (editor) => editor.moveEdge("first", 1),
  " ": (editor) => editor.confirm(),
  a: (editor) => editor.markEvery(),
  x: (editor) => editor.remove(),
  Delete: (editor) => editor.remove(),
  Backspace: (editor) => editor.remove(),
  z: (editor) => editor.undo(),
  "Mod+z": (editor) => editor.undo(),
  y: (editor) => editor.redo(),
  "Mod+y": (editor) => editor.redo(),
  "Mod+Shift+z": (editor) => editor.redo(),
};
