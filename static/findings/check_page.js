// The Check queue's page: its keys and buttons.

import { byId } from "../editor/dom.js";
import { FreshItem, TOO_SOON } from "../fresh_item.js";
import { askConcept, askDrug, askMissed } from "./check_dialogs.js";
import { DRUG_KEYS, drawItem, filters, kinds, lineOf, otherDrugs, wordsOf } from "./check_item.js";
import { CheckQueue } from "./check_queue.js";

const root = byId("queue");
const fresh = new FreshItem();
const queue = new CheckQueue(root.dataset.checks, filters, { changed: draw, refused });
let shown; // the item on screen
let draft; // its statement, with what has been set before confirming it

const deciding = {
  confirm: () => decide(draft),
  reject: () => decide(null),
  kind: ({ kind }) => decide({ ...draft, kind }),
  otherDrug: ({ at }) => {
    const { drug, drug_start, drug_end } = otherDrugs(shown)[at] ?? {};
    if (drug) decide({ ...draft, drug, drug_start, drug_end });
  },
};
const ofItem = {
  skip: () => {
    say(`Skipped: ${lineOf(shown, draft)}`);
    queue.skip();
  },
  who: () => set({ who: draft.who === "other" ? "self" : "other" }),
  stopped: () => set({ stopped: !draft.stopped }),
  overall: () => set({ overall: !draft.overall }),
  drug: () => askDrug(shown, answering((drug) => decide({ ...draft, ...drug }))),
  concept: () => askConcept(shown, wordsOf(shown, draft), answering(giveConcept)),
  add: () => askMissed(shown, answering(add)),
};
const always = {
  undo: () => {
    const last = queue.undo();
    if (!last) return say("There is nothing to undo here. Older checks are under All checks.");
    say(last.recoded ? `“${last.recoded.phrase}” has its earlier concept again.` : `Undone: ${lineOf(last.item, last.right ?? last.item.statement)}`);
  },
  below: () => !shown && queue.lookAgain(true),
  again: () => queue.lookAgain(),
};
const KEYS = {
  ...{ a: ["confirm"], Enter: ["confirm"], r: ["reject"], j: ["skip"], ArrowRight: ["skip"], u: ["undo"], b: ["below"] },
  ...{ d: ["drug"], o: ["who"], s: ["stopped"], v: ["overall"], c: ["concept"], m: ["add"] },
  ...Object.fromEntries(Object.keys(kinds).map((kind, at) => [at + 1, ["kind", { kind }]])),
  ...Object.fromEntries(DRUG_KEYS.map((key, at) => [key, ["otherDrug", { at }]])),
};

function act(event, name, data) {
  if (!(name in always) && !shown) return;
  if (name in deciding && !fresh.allows(event)) return say(TOO_SOON);
  if (event.repeat || (event.type === "click" && event.detail === 2)) return;
  byId("refusal").hidden = true;
  (deciding[name] ?? ofItem[name] ?? always[name])(data);
  draw();
}

/** A dialog's answer holds only for the item that it was opened on, which a failed save may since have replaced. */
function answering(answer) {
  const item = shown;
  return (...values) => {
    const result = item === shown ? answer(...values) : undefined;
    draw();
    return result;
  };
}

function decide(right, concept) {
  const changed = right && (right.kind !== shown.statement.kind || right.drug !== shown.statement.drug);
  say(`${right ? (changed ? "Changed" : "Confirmed") : "Rejected"}: ${lineOf(shown, right ?? shown.statement)}`);
  queue.decide(right, concept);
}

async function giveConcept(concept, where) {
  if (where === "here") return decide(draft, concept);
  const { phrase } = shown;
  const name = await queue.recode(shown, concept);
  say(`“${phrase}” now counts ${name ? `as ${name}` : "under its own words"} everywhere.`);
  draw();
}

function add(statement) {
  say(`Added: ${lineOf(shown, statement)}`);
  queue.add(statement);
}

function set(change) {
  draft = { ...draft, ...change };
  fresh.seen();
}

function say(words) {
  byId("said").textContent = words;
}

function refused(words) {
  Object.assign(byId("refusal"), { hidden: false, textContent: words });
}

let drawn; // what the item was last drawn from. Drawing it again would lose a selection in its text.

function draw() {
  const item = queue.current;
  if (item !== shown) {
    [shown, draft] = [item, item?.statement];
    fresh.appeared();
  }
  root.ariaBusy = queue.busy;
  byId("item").hidden = byId("post").hidden = !item;
  byId("end").hidden = Boolean(item) || queue.loading;
  for (const button of root.querySelectorAll(".controls button")) button.disabled = !item && button.dataset.do !== "undo";
  const state = item && JSON.stringify([item.key, draft, item.concept, item.decided?.length]);
  if (item && state !== drawn) drawItem(item, draft, root.dataset.posts);
  drawn = state;
  drawCounts();
  if (!item) drawEnd();
  if (document.activeElement === document.body) byId(item ? "item" : "end").focus({ preventScroll: true });
}

const count = (number) => Math.max(number, 0).toLocaleString("en");

function drawCounts() {
  if (!queue.left) return;
  byId("left").textContent = `${count(queue.left.counted)} left`;
  byId("left-below").textContent = queue.left.below > 0 ? `and ${count(queue.left.below)} below the threshold` : "";
}

function drawEnd() {
  const { counted = 0, below = 0 } = queue.left ?? {};
  const waiting = counted + (queue.below ? below : 0);
  byId("drugs").replaceChildren();
  byId("go-below").hidden = queue.below || below <= 0;
  byId("go-audit").hidden = !queue.left || waiting > 0;
  byId("go-again").hidden = Boolean(queue.left) && waiting <= 0;
  let [title, words] = ["Nothing here is unchecked.", "Statements come here when the findings have read new posts."];
  if (!queue.left) [title, words] = ["The queue could not be opened.", ""];
  else if (waiting > 0) [title, words] = [`${count(waiting)} still unchecked.`, "You skipped them, or another curator has them open."];
  else if (below > 0) [title, words] = ["Every counted statement here is checked.", `The reader was less sure of ${count(below)} more. They count only if you confirm them.`];
  byId("end-title").textContent = title;
  byId("end-words").textContent = words;
}

root.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (!button) return;
  // After a click, Enter must confirm the next item, and not press the same button again.
  if (event.detail) button.blur();
  act(event, button.dataset.do, button.dataset);
});
document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  const busy = event.key === "Enter" ? "input, select, dialog, button, a, summary" : "input, select, dialog";
  if (!action || event.target.closest(busy) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(event, ...action);
});
// A link that is followed at once must not overtake the last decisions.
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || !queue.unsent || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  queue.sent().then(() => setTimeout(() => byId("refusal").hidden && location.assign(link.href)));
});
addEventListener("beforeunload", (event) => queue.unsent && event.preventDefault());
addEventListener("pagehide", () => queue.release());
draw();
