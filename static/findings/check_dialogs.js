// The Check queue's three questions: another drug, a concept, and a statement that was missed.

import { byId } from "../editor/dom.js";

/** Open a dialog. `answer(fields, button)` may throw, or return false, to keep it open. */
function ask(id, values, answer) {
  const dialog = byId(id);
  const form = dialog.querySelector("form");
  const refusal = dialog.querySelector("[role=alert]");
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  if (refusal) refusal.hidden = true;
  dialog.querySelector("[data-close]").onclick = () => dialog.close();
  form.onsubmit = async (event) => {
    event.preventDefault();
    try {
      const open = answer(form.elements, event.submitter?.value);
      if ((open instanceof Promise ? await open : open) !== false) dialog.close();
    } catch (error) {
      Object.assign(refusal, { hidden: false, textContent: error.message });
    }
  };
  dialog.showModal();
  const first = form.querySelector("input");
  first.focus();
  first.select();
}

/** Return the drug as the statement holds it, with its place if the post names it. */
function drugOf(item, typed) {
  const named = item.drugs.find((each) => each.counted_as.toLowerCase() === typed.trim().toLowerCase());
  return { drug: named?.drug ?? typed.trim(), drug_start: named?.drug_start ?? null, drug_end: named?.drug_end ?? null };
}

export function askDrug(item, answer) {
  ask("drug-dialog", { drug: item.counted_as }, (fields) => answer(drugOf(item, fields.drug.value)));
}

export function askConcept(item, words, answer) {
  byId("concept-title").querySelector("q").textContent = words;
  byId("concept-dialog").querySelector("[value=everywhere]").disabled = !item.phrase;
  ask("concept-dialog", { concept: item.phrase ? item.concept : "" }, (fields, where) => answer(fields.concept.value, where));
}

export function askMissed(item, answer) {
  const text = byId("add-dialog").querySelector(".sentence");
  const words = byId("added-words");
  let selected = selectionIn(byId("text"), 0) ?? selectionIn(byId("sentence"), item.sentence_start);
  text.textContent = item.text;
  text.onpointerup = () => {
    selected = selectionIn(text, 0) ?? selected;
    words.value = selected?.words ?? words.value;
    words.setCustomValidity("");
  };
  words.oninput = () => words.setCustomValidity("");
  ask("add-dialog", { words: selected?.words ?? "", drug: item.counted_as }, (fields) => {
    const place = selected?.words === words.value ? selected : nearest(item, words.value.trim());
    words.setCustomValidity(place ? "" : "The post does not have these words. Type them as they stand there.");
    if (!words.reportValidity()) return false;
    const marks = { who: fields.other.checked ? "other" : "self", stopped: fields.stopped.checked, overall: fields.overall.checked };
    answer({ start: place.start, end: place.end, kind: fields.kind.value, ...drugOf(item, fields.drug.value), ...marks });
  });
}

const length = (text) => [...text].length;

function selectionIn(element, offset) {
  const selection = getSelection();
  const range = selection.rangeCount && selection.getRangeAt(0);
  if (!range || !range.toString().trim() || !element.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const [start, words] = [offset + length(before.toString()), range.toString()];
  return { start, end: start + length(words), words };
}

/** Find typed words in the post: whole words before parts of words, and then those nearest the item's own. */
function nearest(item, words) {
  const escaped = words.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
  for (const pattern of words ? [`(?<![\\p{L}\\d])${escaped}(?![\\p{L}\\d])`, escaped] : []) {
    const places = [...item.text.matchAll(new RegExp(pattern, "giu"))].map((match) => {
      const start = length(item.text.slice(0, match.index));
      return { start, end: start + length(match[0]) };
    });
    const distance = (place) => Math.abs(place.start - item.statement.start);
    if (places.length) return places.sort((a, b) => distance(a) - distance(b))[0];
  }
  return null;
}
