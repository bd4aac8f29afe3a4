// A list of review items, worked from the keyboard. A decision shows at once, and is sent after those before it,
// with the version of the item that this page last heard of.

import { make } from "../editor/dom.js";
import { call } from "../editor/server.js";
import { FreshItem, TOO_SOON } from "../fresh_item.js";

const WAITING = { status: "waiting" };

export class Queue {
  #undoable = [];
  #sending = Promise.resolve(true);
  #unsent = 0;
  #fresh = new FreshItem();
  #outbox = new Set();

  // A state is a status with, for some, a term's label or a sentence's spans.
  // `decisions` and `actions` map each data-do name to a function of the rows, and `keys` maps keys to those names.
  // `stateOf(item)` reads the API's item, `draw(row, state)` shows a state and returns its words, and
  // `request(items, state)` returns [method, path, body]. `refused(row, state)` hears of a state that was not saved.
  constructor(root, { decisions, actions, keys, stateOf, draw, request, describe, refused = () => {} }) {
    Object.assign(this, { root, decisions, stateOf, draw, request, describe, refused });
    this.rows = [...root.querySelectorAll(".review-item")];
    const items = JSON.parse(document.getElementById("items").textContent);
    this.items = new Map(this.rows.map((row, index) => [row, items[index]])); // as the server has them
    this.shown = new Map();
    this.actions = {
      next: () => this.#step(1),
      previous: () => this.#step(-1),
      tick: () => box(this.current).click(),
      tickAll: () => root.querySelector("#tick-all").click(),
      reopen: (rows) => this.decide(rows, WAITING),
      restore: ([row], button) => this.decide([row], this.items.get(row).history[button.dataset.index]),
      undo: (rows) => this.#undo(rows),
      ...decisions,
      ...actions,
    };
    this.keys = { j: "next", ArrowDown: "next", k: "previous", ArrowUp: "previous", x: "tick", X: "tickAll", u: "undo", ...keys };
  }

  start() {
    for (const row of this.rows) this.#showStored(row);
    this.#listen();
    this.#mark(this.rows[0]);
  }

  /** `state` may be a function, which gives each row its own. */
  decide(rows, state) {
    this.#undoable.push(rows.map((row) => [row, this.shown.get(row)]));
    const words = this.#change(rows.map((row) => [row, typeof state === "function" ? state(row) : state]));
    this.say(`${name(rows)}: ${words}.`);
    const later = this.rows.slice(this.rows.indexOf(rows.at(-1)));
    this.moveTo(later.find(waits) ?? this.rows.find(waits) ?? rows.at(-1));
    if (!this.rows.some(waits)) document.querySelector("#more a").focus();
    this.#fresh.appeared();
  }

  moveTo(row) {
    this.#mark(row);
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  say(words, failed = false) {
    const line = this.root.querySelector("[role=status]");
    line.textContent = words;
    line.className = failed ? "notice error" : "muted";
  }

  #listen() {
    this.root.addEventListener("focusin", (event) => this.#mark(event.target.closest(".review-item")));
    this.root.addEventListener("click", (event) => {
      const button = event.target.closest("[data-do]");
      const row = button?.closest(".review-item");
      if (!button || event.detail === 2) return; // the second half of a double click lands on whatever came next
      if (row && event.detail < 2) this.#fresh.seen();
      this.#act(button.dataset.do, row ? [row] : this.#chosen(), event, button);
    });
    this.root.addEventListener("change", (event) => {
      this.#fresh.seen();
      if (event.target.id !== "tick-all") return;
      const waiting = this.rows.filter(waits);
      for (const row of waiting.length ? waiting : this.rows) box(row).checked = event.target.checked;
    });
    document.addEventListener("keydown", (event) => {
      const action = this.keys[event.key];
      const typing = event.target.closest("select, textarea, dialog, .correction, input:not([type=checkbox])");
      if (!action || typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      if (!event.repeat || ["next", "previous"].includes(action)) this.#act(action, this.#chosen(), event);
    });
    addEventListener("beforeunload", (event) => this.#unsent && event.preventDefault());
    // A link that is followed at once must not overtake the last decisions.
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href]");
      if (!link || !this.#unsent || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.#sending.then((saved) => saved && location.assign(link.href));
    });
  }

  #act(action, rows, event, button) {
    if (action in this.decisions && !this.#fresh.allows(event)) this.say(TOO_SOON);
    else this.actions[action](rows, button);
  }

  #chosen() {
    const ticked = this.rows.filter((row) => box(row).checked);
    return ticked.length ? ticked : [this.current];
  }

  #mark(row) {
    if (!row) return;
    this.current?.classList.remove("current");
    this.current = row;
    row.classList.add("current");
  }

  #step(by) {
    this.moveTo(this.rows[this.rows.indexOf(this.current) + by] ?? this.current);
    this.#fresh.seen();
  }

  /** Undo what was last decided here. If nothing was, take the chosen items back to the decision before their last. */
  #undo(chosen) {
    const earlier = (row) => [row, this.items.get(row).history.at(-2) ?? WAITING];
    const own = this.#undoable.pop();
    const last = own ?? (this.root.dataset.past ? chosen.filter((row) => !waits(row)).map(earlier) : []);
    if (!last.length) return this.say("There is nothing to undo here. Older decisions are under “Past decisions”.");
    const words = this.#change(last);
    this.say(`${name(last.map(([row]) => row))}: undone, and ${words} again.`);
    this.moveTo(last[0][0]);
    this.#fresh.seen();
  }

  #change(changes) {
    const words = changes.map(([row, state]) => this.#show(row, state));
    for (const input of this.root.querySelectorAll(":checked")) input.checked = false;
    const groups = Map.groupBy(changes, ([row, { status, label, spans }]) => JSON.stringify([status, label, spans && row.dataset.id]));
    for (const group of groups.values()) {
      const parcel = { rows: group.map(([row]) => row), state: group[0][1] };
      this.#outbox.add(parcel);
      this.root.setAttribute("aria-busy", ++this.#unsent > 0);
      const before = this.#unsent > 1;
      this.#sending = this.#sending.then(async (saved) => (await this.#send(parcel)) && (saved || !before));
    }
    return new Set(words).size > 1 ? "decided" : words[0];
  }

  #show(row, state) {
    const count = document.getElementById(this.root.dataset.count);
    count.textContent = Number(count.textContent) + (state.status === "waiting") - waits(row);
    this.shown.set(row, state);
    row.dataset.status = state.status;
    row.querySelector(".by").textContent = state.by ? `by ${state.by}` : "";
    document.getElementById("more").hidden = !this.#undoable.length || this.rows.some(waits);
    return (row.querySelector(".badge").textContent = this.draw(row, state));
  }

  #showStored(row) {
    const item = this.items.get(row);
    this.#show(row, { ...this.stateOf(item), by: item.decided_by });
    const earlier = item.history.slice(0, -1).map((past, index) => this.#pastDecision(row, past, index));
    const list = row.querySelector(".history");
    list.hidden = !earlier.some(Boolean);
    list.lastElementChild.replaceChildren(...earlier.filter(Boolean));
  }

  #pastDecision(row, past, index) {
    if (past.status === "waiting") return null;
    const button = make("button", { "data-do": "restore", "data-index": index }, "Restore");
    const when = new Date(past.created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    return make("li", {}, `${when}, by ${past.by || "a command"}: `, this.describe(row, past), button);
  }

  async #send(parcel) {
    const { rows, state } = parcel;
    const items = rows.map((row) => this.items.get(row));
    let refusal;
    const answer = rows.length && (await this.#call(...this.request(items, state)).catch((error) => void (refusal = error)));
    this.#outbox.delete(parcel);
    if (refusal) await this.#takeBack(parcel, refusal);
    else if (answer) this.#hear(answer.terms ?? answer.sentences ?? [answer]);
    this.root.setAttribute("aria-busy", --this.#unsent > 0);
    return Boolean(answer);
  }

  /** Show the rows as the server has them. After a conflict, what was decided or can be undone on them rests on an old view. */
  async #takeBack({ rows, state }, refusal) {
    if (refusal.status === 409) {
      for (const later of this.#outbox) later.rows = later.rows.filter((row) => !rows.includes(row));
      this.#undoable = this.#undoable.map((step) => step.filter(([row]) => !rows.includes(row))).filter((step) => step.length);
      const current = await this.#call("GET", `?${rows.map((row) => `id=${row.dataset.id}`).join("&")}`).catch(() => null);
      this.#hear(current?.results ?? []);
    }
    for (const row of rows.filter((each) => !this.#isPending(each))) {
      this.#showStored(row);
      this.refused(row, state);
    }
    this.say(`${name(rows)}: not saved. ${refusal.advice}`, true);
    this.#fresh.appeared();
  }

  #hear(items) {
    for (const item of items) {
      const row = this.rows.find((each) => each.dataset.id === String(item.id));
      this.items.set(row, { ...this.items.get(row), ...item });
      if (!this.#isPending(row)) this.#showStored(row);
    }
  }

  #isPending(row) {
    return [...this.#outbox].some((parcel) => parcel.rows.includes(row));
  }

  #call(method, path, body) {
    return call(method, this.root.dataset.url + path, body);
  }
}

export const named = (items) => ({ ids: items.map((item) => item.id), versions: items.map((item) => item.version) });
const waits = (row) => row.dataset.status === "waiting";
const box = (row) => row.querySelector("[type=checkbox]");
const name = (rows) => (rows.length > 1 ? `${rows.length} items` : `“${rows[0].dataset.name}”`);
