import { call } from "./server.js";

const DRAFT_DELAY = 500;
const RETRY_DELAY = 2000;

/** Saves that the server has not confirmed. They wait in localStorage, in order, and hold no text of a post.
 * Any of the user's tabs may send them: the server knows a repeat by its sitting and step. */
export class Outbox {
  trouble = null; // why the last attempt failed, if it may work later
  #unstored = new Map(); // what a full or forbidden localStorage would not take
  #round = Promise.resolve();
  #timer;
  #clock = 0;

  constructor(prefix, onChange) {
    this.prefix = `${prefix}:outbox:`;
    this.onChange = onChange;
    addEventListener("storage", (event) => event.key?.startsWith(this.prefix) && onChange());
    for (const name of ["online", "focus"]) addEventListener(name, () => this.send());
    addEventListener("pagehide", () => this.#sendOnLeaving());
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  get atRisk() {
    return this.#unstored.size > 0;
  }

  entries() {
    const stored = attempt(() => Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) ?? [];
    const keys = new Set([...stored, ...this.#unstored.keys()]);
    return [...keys].map((key) => this.#read(key)).filter(Boolean).sort((a, b) => a.order - b.order);
  }

  /** A later save of a sitting replaces its draft, but a draft never replaces a finished version. */
  add(url, post, body) {
    const keyOf = (status) => `${this.prefix}${body.sitting}:${status}`;
    const isDraft = body.status === "draft";
    const problem = isDraft ? this.#of(body.sitting).find((entry) => entry.problem)?.problem : undefined;
    this.#clock = Math.max(Date.now(), this.#clock + 1);
    this.#write({ key: keyOf(body.status), order: this.#clock, url, post, body, problem });
    if (!isDraft) this.#remove(keyOf("draft"));
    this.#later(isDraft ? DRAFT_DELAY : 0);
    this.onChange();
  }

  /** Send a refused sitting's work again, on top of the version that it met. */
  insist(sitting, problem) {
    for (const entry of this.#of(sitting)) {
      this.#write({ ...entry, body: { ...entry.body, version: problem.version ?? entry.body.version }, problem: undefined });
    }
    return this.send();
  }

  drop(sitting) {
    for (const entry of this.#of(sitting)) this.#remove(entry.key);
    this.onChange();
  }

  /** Try each waiting save once, after any attempt that is under way. */
  send() {
    return (this.#round = this.#round.then(() => this.#sendAll()));
  }

  async #sendAll() {
    const blocked = new Set();
    let trouble = null;
    for (const entry of this.entries()) {
      if (entry.problem || blocked.has(entry.body.sitting) || !this.#isCurrent(entry)) continue;
      const refusal = await this.#sendOne(entry);
      if (!refusal) continue;
      trouble = refusal;
      blocked.add(entry.body.sitting);
      if (refusal.status !== 500) break; // only a fault of the server's own can be about this one post
    }
    this.trouble = trouble;
    if (trouble) this.#later(RETRY_DELAY);
    this.onChange();
  }

  async #sendOne(entry) {
    try {
      await call("PUT", entry.url, entry.body);
      if (this.#isCurrent(entry)) this.#remove(entry.key);
    } catch (refusal) {
      if (refusal.passing) return refusal;
      const problem = { message: refusal.message, version: refusal.body?.version, conflict: refusal.status === 409 };
      if (this.#isCurrent(entry)) this.#write({ ...entry, problem });
    }
  }

  /** The entries stay, since no answer will be heard. Only each sitting's first goes, or one could overtake another. */
  #sendOnLeaving() {
    const firsts = new Map(this.entries().toReversed().map((entry) => [entry.body.sitting, entry]));
    for (const { url, body, problem } of firsts.values()) {
      if (!problem) call("PUT", url, body, { keepalive: true }).catch(() => {});
    }
  }

  #later(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), delay);
  }

  #of(sitting) {
    return this.entries().filter((entry) => entry.body.sitting === sitting);
  }

  #isCurrent(entry) {
    return this.#read(entry.key)?.order === entry.order;
  }

  #read(key) {
    return this.#unstored.get(key) ?? attempt(() => JSON.parse(localStorage.getItem(key)));
  }

  #write(entry) {
    try {
      localStorage.setItem(entry.key, JSON.stringify(entry));
      this.#unstored.delete(entry.key);
    } catch {
      this.#unstored.set(entry.key, entry);
    }
  }

  #remove(key) {
    this.#unstored.delete(key);
    attempt(() => localStorage.removeItem(key));
  }
}

/** Use the browser's storage, which throws where it is switched off. */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
