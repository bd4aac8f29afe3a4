// A list of review items, worked from the keyboard. A decision shows at once, and is sent after those before it.

const WAITING = { status: "waiting" };

export class Queue {
  #history = [];
  #sending = Promise.resolve();
  #unsent = 0;

  // `actions` maps each data-do name to a function of the rows, and `keys` maps keys to those names.
  // `draw(row, state)` shows a state and returns its words. `request(rows, state)` returns [method, path, body].
  constructor(root, { actions, keys, draw, request }) {
    Object.assign(this, { root, draw, request });
    this.rows = [...root.querySelectorAll(".review-item")];
    this.shown = new Map(this.rows.map((row) => [row, { status: row.dataset.status, label: row.dataset.label }]));
    this.stored = new Map(this.shown);
    this.actions = {
      next: () => this.#step(1),
      previous: () => this.#step(-1),
      tick: () => box(this.current).click(),
      tickAll: () => root.querySelector("#tick-all").click(),
      reopen: (rows) => this.decide(rows, WAITING),
      undo: () => this.#undo(),
      ...actions,
    };
    this.keys = { j: "next", ArrowDown: "next", k: "previous", ArrowUp: "previous", x: "tick", X: "tickAll", u: "undo", ...keys };
    for (const row of this.rows) this.#show(row, this.shown.get(row));
    this.#listen();
    this.#mark(this.rows[0]);
  }

  decide(rows, state) {
    this.#history.push(rows.map((row) => [row, this.shown.get(row)]));
    const words = this.#change(rows, state);
    this.say(`${name(rows)}: ${words}.`);
    const waits = (row) => row.dataset.status === "waiting";
    const later = this.rows.slice(this.rows.indexOf(rows.at(-1)));
    this.moveTo(later.find(waits) ?? this.rows.find(waits) ?? rows.at(-1));
    if (!this.rows.some(waits)) document.querySelector("#more a").focus();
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
      if (button) this.actions[button.dataset.do](row ? [row] : this.#chosen());
    });
    this.root.querySelector("#tick-all").addEventListener("change", (event) => {
      const waiting = this.rows.filter((row) => row.dataset.status === "waiting");
      for (const row of waiting.length ? waiting : this.rows) box(row).checked = event.target.checked;
    });
    document.addEventListener("keydown", (event) => {
      const action = this.actions[this.keys[event.key]];
      const typing = event.target.closest("select, textarea, dialog, .correction, input:not([type=checkbox])");
      if (!action || typing || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action(this.#chosen());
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
  }

  #undo() {
    const last = this.#history.pop();
    if (!last) return this.say("There is nothing to undo here. Older decisions are under “Past decisions”.");
    const groups = Map.groupBy(last, ([, state]) => JSON.stringify(state));
    for (const group of groups.values()) this.#change(group.map(([row]) => row), group[0][1]);
    this.say(`${name(last.map(([row]) => row))}: undone.`);
    this.moveTo(last[0][0]);
  }

  #change(rows, state) {
    const words = rows.map((row) => this.#show(row, state));
    for (const input of this.root.querySelectorAll(":checked")) input.checked = false;
    this.root.setAttribute("aria-busy", ++this.#unsent > 0);
    this.#sending = this.#sending.then(() => this.#send(rows, state));
    return new Set(words).size > 1 ? state.status : words[0];
  }

  #show(row, state) {
    const count = document.getElementById(this.root.dataset.count);
    count.textContent = Number(count.textContent) + (state.status === "waiting") - (row.dataset.status === "waiting");
    this.shown.set(row, state);
    row.dataset.status = state.status;
    document.getElementById("more").hidden = !this.#history.length || this.rows.some((r) => r.dataset.status === "waiting");
    return (row.querySelector(".badge").textContent = this.draw(row, state));
  }

  async #send(rows, state) {
    const [method, path, body] = this.request(rows, state);
    const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), "Content-Type": "application/json" };
    const response = await fetch(this.root.dataset.url + path, { method, headers, body: JSON.stringify(body) }).catch(() => null);
    for (const row of rows) {
      if (response?.ok) this.stored.set(row, state);
      else if (this.shown.get(row) === state) this.#show(row, this.stored.get(row));
    }
    if (!response?.ok) this.say(`${name(rows)}: not saved. ${await reason(response)}`, true);
    this.root.setAttribute("aria-busy", --this.#unsent > 0);
    return response?.ok;
  }
}

export const ids = (rows) => rows.map((row) => Number(row.dataset.id));
const box = (row) => row.querySelector("[type=checkbox]");
const name = (rows) => (rows.length > 1 ? `${rows.length} items` : `“${rows[0].dataset.name}”`);

async function reason(response) {
  if (!response) return "The server cannot be reached. Try again when it is back.";
  if ([401, 403].includes(response.status)) return "Reload the page, and sign in again if it asks.";
  return (await response.json().catch(() => ({}))).detail ?? "Reload the page and try again.";
}
