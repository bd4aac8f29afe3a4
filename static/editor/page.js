// The page that labels or adjudicates one post after another.
import { Concepts } from "./concepts.js";
import { Differences } from "./differences.js";
import { button, byId, make } from "./dom.js";
import { isSpokenFor, keyName } from "./keys.js";
import { isSuggested } from "./labels.js";
import { Outbox, attempt } from "./outbox.js";
import { SaveStatus, signInLink } from "./save-status.js";
import { Refusal, call } from "./server.js";
import { SpanEditor } from "./span-editor.js";
import { Trail } from "./trail.js";

const RETRY_DELAY = 2000;
const HOW_TO = "Dotted spans are suggestions. Correct what is wrong, then press Enter to accept the rest.";
const TERM_OUTCOMES = {
  known: "is in the dictionary already.",
  added: "is now in the dictionary.",
  proposed: "waits for a curator in the review queue.",
};

const setup = JSON.parse(byId("setup").textContent);
const status = new SaveStatus(setup, resolveRefusal);
const outbox = new Outbox(setup.storage, () => status.show(outbox));
const trail = new Trail(setup, outbox);
const concepts = new Concepts(`${setup.api}span-concept/`);
const termButton = button("Add to dictionary", "w", addTerm);
let hand = attempt(() => localStorage.getItem(`${setup.storage}:hand`));
let doneCount = setup.done;
let loading = false;
let retry;

// Showing a post

function show() {
  const visit = trail.current;
  byId("work").hidden = !visit;
  byId("finished").hidden = Boolean(visit);
  byId("loading").hidden = true;
  if (visit) {
    visit.editor ??= editorFor(visit);
    byId("editor").replaceChildren(visit.editor.element);
    visit.editor.hold(visit.editor.palette.classes.has(hand) ? hand : null);
    visit.editor.bar.append(termButton);
    visit.editor.status.after(concepts.button);
    if (setup.adjudicating) showDifferences(visit);
    if (byId("work").getBoundingClientRect().top < 0) scrollTo(0, 0);
    visit.editor.focus();
    trail.fetchAhead().catch(() => {}); // moving on asks again, and says what is wrong
  }
  showHeading();
}

function editorFor(visit) {
  const classes = setup.classes.filter(({ code }) => code === "O" || visit.sheet.classes.includes(code));
  return new SpanEditor(byId("editor"), { ...visit.sheet, classes }, { hand, onChange: () => save("draft", visit), onSelect });
}

function onSelect(editor) {
  if (editor.hand !== hand) attempt(() => localStorage.setItem(`${setup.storage}:hand`, editor.hand ?? ""));
  hand = editor.hand;
  termButton.disabled = !editor.span;
  concepts.follow(editor);
  trail.current?.differences?.show();
}

function showDifferences(visit) {
  visit.differences ??= new Differences(visit.editor, visit.sheet);
  visit.editor.foot.append(visit.differences.element);
  visit.editor.select(visit.differences.open[0] ?? null);
}

function showHeading() {
  const sheet = trail.current?.sheet;
  const state = sheet?.changed ? "Changed: Enter finishes it" : { done: "Done", skipped: "Skipped" }[sheet?.status];
  byId("post-key").textContent = sheet?.key ?? "";
  Object.assign(byId("post-state"), { textContent: state ?? "", hidden: !state });
  byId("post-notice").textContent = sheet?.notice || (!setup.adjudicating && sheet?.spans.some(isSuggested) ? HOW_TO : "");
  byId("done-count").textContent = `${doneCount.toLocaleString("en")} ${setup.adjudicating ? "settled" : "done"}`;
  for (const control of document.querySelectorAll("[data-command]")) {
    const command = control.dataset.command;
    control.disabled = command === "back" ? !trail.behind.length : !sheet && !["help", "guidelines"].includes(command);
  }
  if (sheet) byId("own-link")?.setAttribute("href", `${setup.pages}${sheet.id}/?own`);
  // A reload must come back to this post, and the queue would give only an unfinished one.
  const pinned = sheet && (setup.adjudicating || state || sheet.id === setup.post);
  const path = `${setup.pages}${setup.adjudicating ? "disputes/" : ""}${pinned ? `${sheet.id}/` : ""}`;
  if (path !== location.pathname) history.replaceState(null, "", path);
}

/** Wait for a post, saying why if it does not come, and keep trying while that may pass. */
async function load(fetchPost) {
  clearTimeout(retry);
  loading = true;
  try {
    await fetchPost();
    show();
  } catch (refusal) {
    if (!(refusal instanceof Refusal)) throw refusal;
    if (trail.current) return trail.current.editor.say(refusal.message);
    const why = refusal.status === 401 ? "You are signed out." : refusal.message;
    byId("loading").replaceChildren(make("p", {}, `The post could not be loaded. ${why} `, refusal.signedOut ? signInLink(setup) : ""));
    byId("loading").hidden = false;
    if (refusal.passing) retry = setTimeout(() => load(fetchPost), RETRY_DELAY);
  } finally {
    loading = false;
  }
}

function moveOn() {
  if (trail.stepForward()) return show();
  byId("work").hidden = true;
  showHeading();
  load(async () => {
    await trail.fetchAhead();
    trail.stepForward();
  });
}

// Saving

function save(state, visit = trail.current) {
  const { sheet, editor, sitting } = visit;
  // Suggestions that nobody touched are not work, and better ones may come before the post is opened again.
  const spans = state === "skipped" && !editor.labels.past.length && !editor.labels.future.length ? undefined : editor.spans();
  const body = { version: sheet.version, status: state, spans, classes: sheet.classes, annotator: setup.user, sitting, step: ++visit.step };
  outbox.add(trail.urlOf(sheet.id), { id: sheet.id, key: sheet.key }, body);
  if (state === "done" && sheet.status !== "done") doneCount++;
  if (state === "done" || sheet.status !== "done") Object.assign(sheet, { status: state, changed: false });
  else sheet.changed ||= state === "draft";
  if (state === "draft") showHeading();
}

async function resolveRefusal({ body, post, problem }, insist) {
  if (insist) await outbox.insist(body.sitting, problem);
  else outbox.drop(body.sitting);
  const onScreen = trail.current?.id === post.id;
  if (insist && trail.current?.sitting === body.sitting) return trail.current.editor.focus();
  trail.forget(post.id);
  if (onScreen) await load(() => trail.open(post.id));
  trail.current?.editor.focus();
}

// Commands

function finish() {
  const { editor, differences } = trail.current;
  const open = differences?.open ?? [];
  if (open.length) {
    editor.select(open[0]);
    return editor.say(`Settle ${open.length === 1 ? "this difference" : `the ${open.length} differences`} first: press an annotator’s number, or 0.`);
  }
  save("done");
  moveOn();
}

function skip() {
  // No queue brings a finished post back, so a correction that was left here would never count.
  if (trail.current.sheet.changed && !trail.current.warned) {
    trail.current.warned = true;
    return trail.current.editor.say("Your changes count only once you press Enter. Skip again to leave them as a draft.");
  }
  if (setup.adjudicating) trail.passed.push(trail.current.id);
  else save("skipped");
  moveOn();
}

async function addTerm() {
  const { editor, id } = trail.current;
  if (!editor.span) return editor.say("Select or mark a span first.");
  const words = editor.passage.textOf(editor.span);
  await call("POST", `${setup.api}posts/${id}/terms/`, editor.passage.inOffsets(editor.span)).then(
    ({ outcome }) => editor.say(`“${words}” ${TERM_OUTCOMES[outcome]}`),
    (refusal) => editor.say(`“${words}” was not added. ${refusal.message}`),
  );
}

async function sendFlag(event) {
  event.preventDefault();
  const { editor, id } = trail.current;
  try {
    await call("POST", `${setup.api}posts/${id}/flags/`, { note: byId("flag-note").value });
    event.target.reset();
    byId("flag-error").textContent = "";
    byId("flag-dialog").close();
    editor.say("Flagged for the curator.");
  } catch (refusal) {
    byId("flag-error").textContent = refusal.message;
  }
}

async function openHistory() {
  const id = trail.current.id;
  await outbox.send();
  location.assign(`${setup.pages}${id}/history/`);
}

const COMMANDS = {
  finish,
  skip,
  back: () => trail.behind.length && load(() => trail.stepBack()),
  history: openHistory,
  flag: () => byId("flag-dialog").showModal(),
  term: addTerm,
  concept: () => concepts.open(),
  guidelines: () => byId("guidelines-dialog").showModal(),
  help: () => byId("help-dialog").showModal(),
};
const KEYS = { Enter: "finish", q: "skip", v: "back", h: "history", f: "flag", w: "term", "/": "concept", l: "guidelines", "?": "help" };

function run(command) {
  const always = ["guidelines", "help"].includes(command);
  if (always || (!loading && (trail.current || command === "back"))) COMMANDS[command]();
}

document.addEventListener("keydown", (event) => {
  if (isSpokenFor(event)) return;
  const command = KEYS[keyName(event)];
  // A key held down must not accept posts that nobody has read.
  if (command && !event.repeat) run(command);
  if (command || trail.current?.differences?.handleKey(event)) event.preventDefault();
  else if (!loading) trail.current?.editor.handleKey(event);
});

for (const control of document.querySelectorAll("[data-command]")) {
  control.addEventListener("click", () => run(control.dataset.command));
}
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => trail.current?.editor.focus());
}
byId("flag-form").addEventListener("submit", sendFlag);
byId("flag-note").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("flag-form").requestSubmit();
});
// The browser may bring back an old copy of the page, whose versions are stale.
addEventListener("pageshow", (event) => event.persisted && location.reload());

status.show(outbox);
if (setup.post) load(() => trail.open(setup.post));
else outbox.send().then(moveOn);
