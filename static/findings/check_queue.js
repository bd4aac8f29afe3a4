// The items that wait, and the decisions on them. A decision shows at once, and is sent after those before it.

import { call } from "../editor/server.js";
import { groups } from "./check_item.js";

const BATCH = 8;
const REFILL_AT = 4;
const MOST_SKIPPED = 900; // the server takes a thousand keys

export class CheckQueue {
  items = [];
  left = null; // unchecked statements: {counted, below}
  below = false; // whether to go on below the counting threshold
  skipped = [];
  #history = [];
  #sending = Promise.resolve();
  #unsent = new Set();
  #filling = false;
  #exhausted = false;

  // `changed()` is called when an answer has changed the items or the counts, and `refused(words)` when one is a refusal.
  constructor(url, filters, { changed, refused }) {
    Object.assign(this, { url, filters, changed, refused });
    this.#fill();
  }

  get current() {
    return this.items[0];
  }

  get loading() {
    return this.#filling;
  }

  get busy() {
    return this.#filling || this.#unsent.size > 0;
  }

  get unsent() {
    return this.#unsent.size > 0;
  }

  /** Resolve once all that has been decided is sent. */
  sent() {
    return this.#sending;
  }

  /** Decide the current item. `right` is null to reject it. */
  decide(right, concept) {
    const item = this.current;
    // A check also speaks for the reader's other guesses at the same words and drug, and for repeats of a mistake.
    for (const other of this.items) other.doubted = other !== item && (repeatsMistake(item, right, other) || isNeighbour(item, right, other));
    const gone = this.items.filter((other) => other === item || other.doubted || decides(item, right, other));
    this.items = this.items.filter((other) => !gone.includes(other));
    this.#count(gone, -1);
    this.#record({ post: item.post, seen: item.statement, right, concept }, item, gone);
    this.#refill();
  }

  /** Add a statement to the current item's post. */
  add(right) {
    this.#record({ post: this.current.post, seen: null, right }, this.current, []);
  }

  skip() {
    const item = this.items.shift();
    this.skipped.push(item.key);
    this.#history.push({ skipped: true, item, gone: [item] });
    this.#refill();
  }

  /** Give a phrase its concept everywhere. It throws if the server refuses. */
  async recode(item, concept) {
    const { phrase, phrase_version: version, concept: before } = item;
    const answer = await this.#then(() => call("PUT", `${this.url}phrase/`, { phrase, concept, version }));
    this.#rename(phrase, answer);
    this.#history.push({ item, gone: [], recoded: { phrase, before, wasDecided: answer.was_decided, version: answer.version } });
    return answer.concept;
  }

  /** Take back the last decision, and return it. */
  undo() {
    const last = this.#history.pop();
    if (!last) return null;
    this.#putBack(last);
    if (last.skipped) this.skipped = this.skipped.filter((key) => key !== last.item.key);
    else if (last.recoded) this.#send({ gone: [] }, () => this.#undoRecoding(last.recoded));
    else this.#send({ gone: [] }, () => last.id && call("DELETE", `${this.url}${last.id}/`));
    return last;
  }

  lookAgain(below = this.below) {
    Object.assign(this, { below, skipped: below === this.below ? [] : this.skipped });
    this.#exhausted = false;
    this.#fill();
  }

  release() {
    call("DELETE", `${this.url}next/`, undefined, { keepalive: true }).catch(() => {});
  }

  async #undoRecoding({ phrase, before, wasDecided, version }) {
    const answer = await call("PUT", `${this.url}phrase/`, { phrase, concept: wasDecided ? before : null, version });
    this.#rename(phrase, answer);
  }

  #rename(phrase, { concept, version }) {
    for (const item of [...this.items, ...this.#history.map((each) => each.item)]) {
      if (item.phrase === phrase) Object.assign(item, { phrase_version: version }, item.statement.code ? {} : { concept });
    }
    for (const { recoded } of this.#history) if (recoded?.phrase === phrase) recoded.version = version;
  }

  #record(body, item, gone) {
    const entry = { item, gone, right: body.right };
    this.#history.push(entry);
    this.#note(entry, true);
    this.#send(entry, async () => (entry.id = (await call("POST", this.url, body)).id));
  }

  /** Keep the lists of a post's other statements true, in the items of it that still wait. */
  #note({ item, gone, right }, made) {
    for (const other of this.items.filter((each) => each.post === item.post)) {
      other.decided = (other.decided ?? []).filter((each) => made || each.right !== right || each.gone !== gone);
      if (made) other.decided.push({ gone, right });
    }
  }

  #putBack(entry) {
    if (!entry.skipped && !entry.recoded) this.#note(entry, false);
    const keys = new Set(entry.gone.map((item) => item.key));
    this.items = [...entry.gone, ...this.items.filter((item) => !keys.has(item.key))];
    if (!entry.skipped) this.#count(entry.gone, 1);
  }

  #count(items, by) {
    for (const item of items) {
      this.left[item.counted ? "counted" : "below"] += by;
      if (item.doubted) this.left.below -= by;
    }
  }

  #then(request) {
    const answer = this.#sending.then(request);
    this.#sending = answer.catch(() => {});
    return answer;
  }

  async #send(entry, request) {
    this.#unsent.add(entry);
    await this.#then(request).catch((refusal) => {
      const standing = this.#history.includes(entry);
      this.#history = this.#history.filter((each) => each !== entry);
      // After a conflict the item is someone else's decision. After any other failure it still waits.
      if (standing && refusal.status !== 409) this.#putBack(entry);
      this.refused(refusal.status === 409 ? refusal.message : `That was not saved. ${refusal.advice}`);
    });
    this.#unsent.delete(entry);
    this.changed();
  }

  #refill() {
    if (this.items.length <= REFILL_AT && !(this.#exhausted && this.items.length)) this.#fill();
  }

  async #fill() {
    if (this.#filling) return;
    this.#filling = true;
    try {
      // It takes its turn among the decisions, so its counts include exactly those that were made before it.
      const batch = await this.#then(() => {
        const held = [...this.items, ...this.#pending()].map((item) => item.key);
        const skip = [...this.skipped.slice(-MOST_SKIPPED), ...held];
        return call("POST", `${this.url}next/?${this.filters}`, { count: BATCH, below: this.below, skip });
      });
      const known = new Set([...this.skipped, ...[...this.items, ...this.#pending()].map((item) => item.key)]);
      this.items.push(...batch.items.filter((item) => !known.has(item.key)));
      this.left = { counted: batch.left, below: batch.left_below };
      this.#count(this.#pending(), -1);
      this.#exhausted = batch.items.length < BATCH;
    } catch (refusal) {
      this.refused(`The next statements could not be fetched. ${refusal.advice}`);
    }
    this.#filling = false;
    this.changed();
  }

  #pending() {
    return [...this.#unsent].filter((entry) => !entry.id).flatMap((entry) => entry.gone);
  }
}

const sameGroup = (one, other) => groups[one.kind] === groups[other.kind];

/** The server's `is_decided`, for the items that have been fetched already. */
function decides(item, right, other) {
  const read = other.statement;
  if (other.post !== item.post) return false;
  const sides = [item.statement, right].filter((own) => own && own.start < read.end && read.start < own.end);
  if (item.counted && other.counted) return sides.some((own) => sameGroup(own, read) && (!read.drug || own.drug === read.drug));
  if (!right && !item.counted && !sameGroup(item.statement, read)) return false;
  const anyDrug = !read.drug || (!right && !item.statement.drug);
  return sides.some((own) => anyDrug || own.drug === read.drug);
}

/** The server's `_is_neighbour`. Such an item comes again below the counting threshold. */
function isNeighbour(item, right, other) {
  const { start, end } = other.statement;
  return other.counted && decides(item, right, other) && ![item.statement, right].some((own) => own?.start === start && own.end === end);
}

/** The server's `_repeats_a_mistake`. Such an item comes again below the counting threshold. */
function repeatsMistake(item, right, other) {
  const [seen, read] = [item.statement, other.statement];
  if (other.post !== item.post || !item.counted || !other.counted || (read.start < seen.end && seen.start < read.end)) return false;
  if (right?.drug === seen.drug && [seen.kind, read.kind].includes(right.kind)) return false;
  return Boolean(other.phrase) && other.phrase === item.phrase && read.drug === seen.drug && sameGroup(read, seen);
}
