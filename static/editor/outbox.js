import { call } from "./server.js";

const DRAFT_DELAY = 500;
const RETRY_DELAY = 2000;
const HANDOVER_WAIT = 1000; // for the page that this one replaces to close

export const randomName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** This tab's saves that the server has not confirmed, in order. A copy of each waits in localStorage, without the
 * post's text, for another tab to take over if this one closes. The server knows a repeat by its session and step. */
export class Outbox {
  trouble = null; // why the last attempt failed, if it may work later
  problems = new Map(); // by editor session: why the server refuses its saves
  #tab = randomName();
  #entries = new Map();
  #unstored = new Set(); // keys that a full or forbidden localStorage would not take
  #refused = new WeakSet(); // entries that there is no use in sending again as they are
  #watched = new Set();
  #round = Promise.resolve();
  #timer;
  #clock = 0;

  constructor(prefix, onChange) {
    this.prefix = `${prefix}:outbox:`;
    this.onChange = onChange;
    navigator.locks?.request(this.prefix + this.#tab, () => new Promise(() => {})); // held until the tab closes
    addEventListener("online", () => this.send());
    addEventListener("focus", () => (navigator.locks ? this.start() : this.send()));
    addEventListener("pagehide", () => this.#sendOnLeaving());
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  get atRisk() {
    return this.#unstored.size > 0;
  }

  entries(session) {
    const wanted = [...this.#entries.values()].filter((entry) => !session || sessionOf(entry) === session);
    return wanted.sort((a, b) => a.order - b.order);
  }

  /** Take over and send what closed tabs have left. Plain HTTP has no locks, so there every other tab counts as closed. */
  async start() {
    const tabs = new Set(this.#stored().map((entry) => entry.tab));
    const handovers = [...tabs].filter((tab) => tab !== this.#tab && !this.#watched.has(tab)).map((tab) => {
      this.#watched.add(tab);
      return navigator.locks ? navigator.locks.request(this.prefix + tab, () => this.#takeOver(tab)) : this.#takeOver(tab);
    });
    await Promise.race([Promise.all(handovers), new Promise((resolve) => setTimeout(resolve, HANDOVER_WAIT))]);
    await this.send();
  }

  #takeOver(tab) {
    for (const entry of this.#stored()) if (entry.tab === tab) this.#write(entry);
    this.#later(0);
  }

  /** A later save of a session replaces its draft, but a draft never replaces a finished version.
   * It is sent even while the session is in conflict, so that the post's history has all of the work. */
  add(url, post, body) {
    const keyOf = (status) => `${this.prefix}${body.sitting}:${status}`;
    const isDraft = body.status === "draft";
    for (const entry of this.entries(body.sitting)) this.#refused.delete(entry);
    this.#clock = Math.max(Date.now(), this.#clock + 1);
    this.#write({ key: keyOf(body.status), order: this.#clock, url, post, body });
    if (!isDraft && (body.spans || body.statements)) this.#remove(keyOf("draft"));
    this.#later(isDraft ? DRAFT_DELAY : 0);
    this.onChange();
  }

  /** Send a refused session's work again, on top of the version that it met. */
  insist(session) {
    const { newer } = this.problems.get(session) ?? {};
    for (const entry of this.entries(session)) this.#write({ ...entry, body: { ...entry.body, ...newer } });
    this.problems.delete(session);
    return this.send();
  }

  /** Give a refused session up, and return whether that was done. Work in conflict goes only once the history has it. */
  async drop(session) {
    await this.send();
    const entries = this.entries(session);
    if (this.problems.get(session)?.newer && !entries.every((entry) => this.#refused.has(entry))) return false;
    for (const entry of entries) this.#remove(entry.key);
    this.problems.delete(session);
    this.onChange();
    return true;
  }

  /** Try each waiting save once, after any attempt that is under way. */
  send() {
    return (this.#round = this.#round.then(() => this.#sendAll()));
  }

  async #sendAll() {
    const blocked = new Set();
    let trouble = null;
    for (const entry of this.entries()) {
      if (this.#refused.has(entry) || blocked.has(sessionOf(entry)) || !this.#isCurrent(entry)) continue;
      const refusal = await this.#sendOne(entry);
      if (!refusal) continue;
      trouble = refusal;
      blocked.add(sessionOf(entry));
      if (refusal.status !== 500) break; // any other failure would meet the next post too
    }
    this.trouble = trouble;
    if (trouble) this.#later(RETRY_DELAY);
    this.onChange();
  }

  /** Return the refusal if the same request may work later. */
  async #sendOne(entry) {
    const session = sessionOf(entry);
    try {
      await call("PUT", entry.url, entry.body);
      if (this.#isCurrent(entry)) this.#remove(entry.key);
      if (!this.entries(session).some((other) => this.#refused.has(other))) this.problems.delete(session);
    } catch (refusal) {
      if (refusal.passing) return refusal;
      const newer = refusal.status === 409 ? { version: refusal.body.version, basis: refusal.body.basis } : undefined;
      this.problems.set(session, { post: entry.post, message: refusal.message, newer });
      this.#refused.add(entry);
    }
  }

  /** The entries stay, since no answer will be heard. Only each session's first goes, or one could overtake another. */
  #sendOnLeaving() {
    const firsts = new Map(this.entries().toReversed().map((entry) => [sessionOf(entry), entry]));
    for (const entry of firsts.values()) {
      if (!this.#refused.has(entry)) call("PUT", entry.url, entry.body, { keepalive: true }).catch(() => {});
    }
  }

  #later(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), delay);
  }

  #isCurrent(entry) {
    return this.#entries.get(entry.key) === entry;
  }

  #stored() {
    const keys = attempt(() => Object.keys(localStorage).filter((key) => key.startsWith(this.prefix))) ?? [];
    return keys.map((key) => attempt(() => JSON.parse(localStorage.getItem(key)))).filter(Boolean);
  }

  #write({ key, order, url, post, body }) {
    const entry = { key, order, url, post, body, tab: this.#tab };
    this.#entries.set(key, entry);
    try {
      localStorage.setItem(key, JSON.stringify(entry));
      this.#unstored.delete(key);
    } catch {
      this.#unstored.add(key);
    }
  }

  #remove(key) {
    this.#entries.delete(key);
    this.#unstored.delete(key);
    attempt(() => localStorage.removeItem(key));
  }
}

const sessionOf = (entry) => entry.body.sitting; // the API's name for an editor session

/** Use the browser's storage, which throws where it is switched off. */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}
