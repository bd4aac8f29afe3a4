import { attempt } from "./outbox.js";
import { call } from "./server.js";

const REMEMBERED = 100;
const FRESH_FOR = 45 * 60_000; // a claim lasts an hour

/** One opening of a post. The server lets its saves build on each other. */
function visitOf(sheet) {
  const sitting = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return { id: sheet.id, sheet, sitting, step: 0, fetched: Date.now() };
}

/** The posts behind, on and ahead of the screen. One is fetched ahead, so that moving on waits for nothing. */
export class Trail {
  current = null;
  ahead = [];
  #fetching = null;

  constructor(setup, outbox) {
    Object.assign(this, { setup, outbox });
    this.storageKey = `${setup.storage}:behind:${setup.adjudicating}`;
    this.behind = (attempt(() => JSON.parse(sessionStorage.getItem(this.storageKey))) ?? []).map((id) => ({ id }));
    this.passed = []; // disputes that were left for later
  }

  urlOf(id) {
    return `${this.setup.api}posts/${id}/${this.setup.adjudicating ? "adjudication" : "annotation"}/`;
  }

  async open(id) {
    await this.outbox.send();
    this.current = visitOf(await call("GET", this.urlOf(id)));
    this.ahead = this.ahead.filter((visit) => visit.id !== id);
  }

  /** Move on if the next post is here already, and return whether it was. */
  stepForward() {
    if (this.current) this.behind = [...this.behind, this.current].slice(-REMEMBERED);
    this.ahead = this.ahead.filter((visit) => visit.editor || Date.now() - visit.fetched < FRESH_FOR);
    this.current = this.ahead.shift() ?? null;
    this.#remember();
    return Boolean(this.current);
  }

  async stepBack() {
    const [previous, leaving] = [this.behind.at(-1), this.current];
    if (previous.sheet) this.current = previous;
    else await this.open(previous.id).catch((refusal) => this.#lost(refusal));
    this.behind.pop();
    if (leaving && leaving.id !== this.current.id) this.ahead.unshift(leaving);
    this.#remember();
  }

  #lost(refusal) {
    if (!refusal.passing) this.behind.pop();
    throw refusal;
  }

  /** Make the next look at this post ask the server. */
  forget(id) {
    this.behind = this.behind.map((visit) => (visit.id === id ? { id } : visit));
    this.ahead = this.ahead.filter((visit) => visit.id !== id);
  }

  fetchAhead() {
    if (this.ahead.length) return Promise.resolve();
    return (this.#fetching ??= this.#fetchNext().finally(() => (this.#fetching = null)));
  }

  async #fetchNext() {
    const unsent = this.outbox.entries().map((entry) => entry.post.id);
    const besides = [...new Set([...(this.current ? [this.current.id] : []), ...unsent, ...this.passed])];
    const sheet = await call("POST", `${this.setup.api}${this.setup.adjudicating ? "disputes/" : ""}next/`, { besides });
    const held = [this.current, ...this.ahead].some((visit) => visit?.id === sheet?.id);
    if (sheet && !held) this.ahead.push(visitOf(sheet));
  }

  #remember() {
    attempt(() => sessionStorage.setItem(this.storageKey, JSON.stringify(this.behind.map((visit) => visit.id))));
  }
}
