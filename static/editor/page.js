// The page that labels or adjudicates one post after another.
import { FreshItem, TOO_SOON } from "../fresh_item.js";
import { Concepts } from "./concepts.js";
import { button, byId, make } from "./dom.js";
import { isSpokenFor, keyName } from "./keys.js";
import { isSuggested } from "./labels.js";
import { Outbox, attempt } from "./outbox.js";
import { PostQueue } from "./post-queue.js";
import { SaveStatus, signInLink } from "./save-status.js";
import { Refusal, call, speakFor } from "./server.js";
import { SpanEditor } from "./span-editor.js";
import { Statements } from "./statements.js";

const RETRY_DELAY = 2000;
const HOW_TO = "What is dotted is a suggestion. Correct what is wrong, then press Enter to accept the rest.";
const TERM_OUTCOMES = {
  known: "is in the dictionary already.",
  added: "is now in the dictionary.",
  proposed: "waits for a curator in the review queue.",
};

const setup = JSON.parse(byId("setup").textContent);
const { Differences } = setup.adjudicating ? await import("./differences.js") : {};
const status = new SaveStatus(setup, resolveRefusal);
const outbox = new Outbox(setup.storage, () => status.show(outbox, queue.current?.post.changed));
const queue = new PostQueue(setup, outbox, onSuggested);
const concepts = new Concepts(`${setup.api}span-concept/`);
const fresh = new FreshItem();
const termButton = button("Add to dictionary", "w", addTerm, { class: "needs-spans" });
let hand = attempt(() => localStorage.getItem(`${setup.storage}:hand`));
const finishedHere = new Set();
let doneCount = setup.done;
let loading = false;
let retry;

// Showing a post

function show() {
  const session = queue.current;
  byId("work").hidden = !session;
  byId("finished").hidden = Boolean(session);
  byId("loading").hidden = true;
  showHeading();
  if (!session) return;
  if (hasNewClass(session.post)) return startAfresh();
  // All is changed before anything is measured, so that the browser lays the page out once.
  const editor = (session.editor ??= session.prepared ?? editorFor(session));
  editor.bar.append(termButton);
  editor.status.after(concepts.button);
  byId("editor").replaceChildren(editor.element);
  editor.hold(editor.palette.classes.has(hand) ? hand : null);
  if (setup.adjudicating) (session.differences ??= new Differences(editor, session.post)).goToNext();
  if (byId("work").getBoundingClientRect().top < 0) scrollTo(0, 0);
  editor.focus();
  fresh.appeared();
  queue.fetchAhead().then(prepareNext, () => {}); // moving on asks again, and says what is wrong
}

const hasNewClass = (post) => post.classes.some((code) => !setup.classes.some((entry) => entry.code === code));

/** This page cannot offer a class that was added since it opened, and finishing the post would say that it has none. */
function startAfresh() {
  byId("work").hidden = true;
  queue.current = null;
  location.reload();
}

/** Build the next post's editor while this one is being read, unless its suggestions may still change. */
function prepareNext() {
  const next = queue.ahead[0];
  if (next && !next.editor && !next.post.awaiting && !hasNewClass(next.post)) next.prepared ??= editorFor(next);
}

function editorFor(session) {
  const { post } = session;
  const classes = setup.classes.filter(({ code }) => (code === "O" ? post.classes.length : post.classes.includes(code)));
  const onChange = () => {
    fresh.seen();
    save("draft", session);
  };
  const editor = new SpanEditor(make("div"), { ...post, classes }, { hand, onChange, onSelect });
  if (post.statements) editor.statements = new Statements(editor, post, setup.kinds);
  if (post.parent) {
    const attributes = { class: "parent small", tabindex: 0, role: "group", "aria-label": "The post that it replies to" };
    editor.view.element.before(make("div", attributes, make("span", { class: "muted" }, "In reply to "), post.parent));
  }
  return editor;
}

function onSelect(editor) {
  if (editor !== queue.current?.editor) return;
  if (editor.palette.classes.size && editor.hand !== hand) {
    hand = editor.hand;
    attempt(() => localStorage.setItem(`${setup.storage}:hand`, hand ?? ""));
  }
  termButton.disabled = !editor.span;
  concepts.follow(editor);
  queue.current.differences?.show();
}

/** A post that is not on screen yet takes the newer spans too. One that is keeps them, since they are being read. */
function onSuggested(session, post) {
  const statements = post?.statements ?? [];
  Object.assign(session.post, session.editor ? { statements } : post, { awaiting: false });
  const shown = session.editor?.statements.suggest(statements);
  if (shown && session === queue.current) fresh.appeared();
  showHeading();
}

function showHeading() {
  const post = queue.current?.post;
  const state = post?.changed ? "Changed: Enter finishes it" : { done: "Done", skipped: "Skipped" }[post?.status];
  const suggests = post && !setup.adjudicating && [...post.spans, ...(post.statements ?? [])].some(isSuggested);
  const [done, total] = [doneCount, setup.list?.posts].map((count) => count?.toLocaleString("en"));
  byId("post-key").textContent = post?.key ?? "";
  Object.assign(byId("post-state"), { textContent: state ?? "", hidden: !state });
  byId("post-notice").textContent = post?.notice || (suggests ? HOW_TO : "");
  byId("done-count").textContent = setup.list ? `${done} of ${total} read` : `${done} ${setup.adjudicating ? "settled" : "done"}`;
  for (const control of document.querySelectorAll("[data-command]")) {
    const command = control.dataset.command;
    control.disabled = command === "back" ? !queue.behind.length : !post && !["help", "guidelines"].includes(command);
  }
  status.show(outbox, post?.changed);
  if (post) byId("own-link")?.setAttribute("href", `${setup.pages}${post.id}/?own`);
  if (setup.list) return;
  // A reload must come back to this post, and the queue would give only an unfinished one.
  const pinned = post && (setup.adjudicating || state || post.id === setup.post);
  const path = `${setup.pages}${setup.adjudicating ? "disputes/" : ""}${pinned ? `${post.id}/` : ""}`;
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
    if (queue.current) return queue.current.editor.say(refusal.message);
    const why = refusal.status === 401 ? "You are signed out." : refusal.message;
    byId("loading").replaceChildren(make("p", {}, `The post could not be loaded. ${why} `, refusal.signedOut ? signInLink(setup) : ""));
    byId("loading").hidden = false;
    if (refusal.passing) retry = setTimeout(() => load(fetchPost), RETRY_DELAY);
  } finally {
    loading = false;
  }
}

function moveOn() {
  if (queue.stepForward()) return show();
  byId("work").hidden = true;
  showHeading();
  load(async () => {
    await queue.fetchAhead();
    queue.stepForward();
  });
}

// Saving

function save(state, session = queue.current) {
  const { post, editor, differences } = session;
  const body = { version: post.version, status: state, annotator: setup.user, sitting: session.name, step: ++session.step };
  // Suggestions that nobody touched are not work, and better ones may come before the post is opened again.
  if (state !== "skipped" || editor.labels.touched) {
    Object.assign(body, { spans: editor.spans(), classes: post.classes, statements: statementsOf(session, state) });
  }
  if (differences) Object.assign(body, { basis: post.basis, settled: differences.settled });
  outbox.add(queue.urlOf(post.id), { id: post.id, key: post.key }, body);

  const finished = post.status === "done" || (setup.adjudicating && !post.disputed);
  if (state === "done" && (setup.list ? !finishedHere.has(post.id) : post.status !== "done")) doneCount++;
  if (state === "done") finishedHere.add(post.id);
  if (state === "done") Object.assign(post, { status: state, changed: false, awaiting: false });
  else if (finished) post.changed ||= state === "draft";
  else post.status = state;
  if (state === "draft") showHeading();
}

/** Someone who finishes the spans while the model is still reading has not said that the post makes no statement. */
function statementsOf({ post, editor }, state) {
  const unseen = post.awaiting && !editor.statements.touched && (state !== "done" || post.classes.length > 0);
  return unseen ? undefined : editor.statements?.asSaved();
}

async function resolveRefusal(name, id, insist) {
  if (insist) await outbox.insist(name);
  else if (!(await outbox.drop(name))) return;
  if (!(insist && queue.current?.name === name)) {
    const onScreen = queue.current?.id === id;
    queue.forget(id);
    if (onScreen) await load(() => queue.open(id));
  }
  queue.current?.editor.focus();
}

// Commands

function finish() {
  const { editor, differences } = queue.current;
  const open = differences?.open.length;
  if (open) {
    differences.goToNext();
    return editor.say(`Settle ${open === 1 ? "this difference" : `the ${open} differences`} first: press an annotator’s number, or 0.`);
  }
  save("done");
  moveOn();
}

function skip() {
  const session = queue.current;
  if (session.post.changed && !session.warned) {
    session.warned = true;
    fresh.appeared();
    return session.editor.say("Your changes count only once you press Enter. Skip again to leave them as a draft.");
  }
  // A dispute or a sampled post must still be done, so the server is not told and will give it again.
  const comesBack = setup.adjudicating || setup.list;
  if (comesBack) queue.passed.push(session.id);
  if (!comesBack || session.post.changed) save("skipped");
  moveOn();
}

async function addTerm() {
  const { editor, id } = queue.current;
  if (!editor.span) return editor.say("Select or mark a span first.");
  const words = editor.passage.textOf(editor.span);
  await call("POST", `${setup.api}posts/${id}/terms/`, editor.passage.inOffsets(editor.span)).then(
    ({ outcome }) => editor.say(`“${words}” ${TERM_OUTCOMES[outcome]}`),
    (refusal) => editor.say(`“${words}” was not added. ${refusal.message}`),
  );
}

async function sendFlag(event) {
  event.preventDefault();
  const { editor, id } = queue.current;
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
  const id = queue.current.id;
  await outbox.send();
  location.assign(`${setup.pages}${id}/history/`);
}

const COMMANDS = {
  finish,
  skip,
  back: () => queue.behind.length && load(() => queue.stepBack()),
  history: openHistory,
  flag: () => byId("flag-dialog").showModal(),
  term: addTerm,
  concept: () => concepts.open(),
  guidelines: () => byId("guidelines-dialog").showModal(),
  help: () => byId("help-dialog").showModal(),
};
const KEYS = { Enter: "finish", q: "skip", v: "back", h: "history", f: "flag", w: "term", "/": "concept", l: "guidelines", "?": "help" };

function run(command, event) {
  if (["guidelines", "help"].includes(command)) return COMMANDS[command]();
  if (loading || !(queue.current || command === "back")) return;
  if (!["finish", "skip"].includes(command) || fresh.allows(event)) return COMMANDS[command]();
  queue.current.editor.say(TOO_SOON);
  queue.current.editor.focus();
}

document.addEventListener("keydown", (event) => {
  if (isSpokenFor(event)) return;
  if (!loading && queue.current?.editor.handleKey(event)) return;
  const command = KEYS[keyName(event)];
  if (!command) return;
  event.preventDefault();
  if (!event.repeat) run(command, event);
});

for (const control of document.querySelectorAll("[data-command]")) {
  control.addEventListener("click", (event) => run(control.dataset.command, event));
}
for (const dialog of document.querySelectorAll("dialog")) {
  // The Enter that closes a dialog may come twice, and the second must not finish the post.
  new MutationObserver(() => dialog.open || fresh.appeared()).observe(dialog, { attributeFilter: ["open"] });
  dialog.addEventListener("close", () => queue.current?.editor.focus());
}
byId("flag-form").addEventListener("submit", sendFlag);
byId("flag-note").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("flag-form").requestSubmit();
});
// The browser may bring back an old copy of the page, whose versions are stale.
addEventListener("pageshow", (event) => event.persisted && location.reload());

speakFor(setup.user);
outbox.start().then(() => (setup.post ? load(() => queue.open(setup.post)) : moveOn()));
