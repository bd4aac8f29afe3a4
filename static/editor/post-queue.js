import { attempt, randomName } from "./outbox.js";
import { call } from "./server.js";

const REMEMBERED = 100;
const FRESH_FOR = 45 * 60_000; // a claim lasts an hour
const ASKING_DELAYS = [0, 1000, 2000, 4000];

/** The posts behind, on and ahead of the screen. One is fetched ahead, so that moving on waits for nothing.
 * Each opening of a post is a `session`: the server lets its saves build on each other. */
export class PostQueue {
  current = null;
  ahead = [];
  passed = []; // disputes and listed posts that were left for later
  #fetching = null;

  /** `onSuggested(session, post)` is called when the model has read a post late; with no `post` if it could not. */
  constructor(setup, outbox, onSuggested) {
    Object.assign(this, { setup, outbox, onSuggested });
    this.storageKey = `${setup.storage}:behind:${setup.list?.id ?? setup.adjudicating}`;
    this.behind = (attempt(() => JSON.parse(sessionStorage.getItem(this.storageKey))) ?? []).map((id) => ({ id }));
  }

  urlOf(id) {
    return `${this.setup.api}posts/${id}/${this.setup.adjudicating ? "adjudication" : "annotation"}/`;
  }

  async open(id) {
    await this.outbox.send();
    this.current = this.#sessionOf(await this.#get(id));
    this.ahead = this.ahead.filter((session) => session.id !== id);
  }

  /** Move on if the next post is here already, and return whether it was. */
  stepForward() {
    if (this.current) this.behind = [...this.behind, this.current].slice(-REMEMBERED);
    this.ahead = this.ahead.filter((session) => session.editor || Date.now() - session.fetched < FRESH_FOR);
    this.current = this.ahead.shift() ?? null;
    this.#remember();
    return Boolean(this.current);
  }

  async stepBack() {
    const [previous, leaving] = [this.behind.at(-1), this.current];
    if (previous.post) this.current = previous;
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
    this.behind = this.behind.map((session) => (session.id === id ? { id } : session));
    this.ahead = this.ahead.filter((session) => session.id !== id);
  }

  fetchAhead() {
    if (this.ahead.length) return Promise.resolve();
    return (this.#fetching ??= this.#fetchNext().finally(() => (this.#fetching = null)));
  }

  async #fetchNext() {
    const unsent = this.outbox.entries().map((entry) => entry.post.id);
    const besides = [...new Set([...(this.current ? [this.current.id] : []), ...unsent, ...this.passed])];
    const url = `${this.setup.api}${this.setup.adjudicating ? "disputes/" : ""}next/`;
    const post = await call("POST", url, { besides, list: this.setup.list?.id });
    const held = [this.current, ...this.ahead].some((session) => session?.id === post?.id);
    if (post && !held) this.ahead.push(this.#sessionOf(post));
  }

  #get(id) {
    return call("GET", this.urlOf(id) + (this.setup.list ? `?list=${this.setup.list.id}` : ""));
  }

  #sessionOf(post) {
    const session = { id: post.id, post, name: randomName(), step: 0, fetched: Date.now() };
    if (post.awaiting) this.#awaitStatements(session);
    return session;
  }

  /** `next` never waits for a model, so a post can come before it has been read. Opening it has it read. */
  async #awaitStatements(session) {
    let answer;
    for (const delay of ASKING_DELAYS) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      if (session.post.awaiting) answer = await this.#get(session.id).catch(() => null);
      if (!session.post.awaiting || answer?.awaiting === false) break;
    }
    if (session.post.awaiting) this.onSuggested(session, answer);
  }

  #remember() {
    attempt(() => sessionStorage.setItem(this.storageKey, JSON.stringify(this.behind.map((session) => session.id))));
  }
}
