export const TWINS = { SYM: "SD", SD: "SYM" };
const DOUBTFUL_BELOW = 0.7;

export const overlap = (a, b) => a.first <= b.last && b.first <= a.last;
export const sameRange = (a, b) => a.first === b.first && a.last === b.last;
export const sameSpan = (a, b) => sameRange(a, b) && a.label === b.label;
export const isSuggested = (span) => span.origin === "model";
export const isDoubtful = (span) => isSuggested(span) && span.confidence < DOUBTFUL_BELOW;

/** The labels of one text, with undo. Its spans are in token indexes and never overlap. */
export class Labels {
  constructor(spans) {
    this.given = spans;
    // `settled` lists the annotators' differences that were decided, so that undo reopens even one left unmarked.
    this.state = { spans, statements: [], settled: [] };
    this.past = [];
    this.future = [];
  }

  get spans() {
    return this.state.spans;
  }

  get touched() {
    return this.past.length + this.future.length > 0;
  }

  at(index) {
    return this.spans.find((span) => span.first <= index && index <= span.last);
  }

  exactly(range) {
    return this.spans.find((span) => sameRange(span, range));
  }

  /** Return a person's span. One that only repeats a suggestion is accepted, not drawn. */
  drawn({ first, last }, label, code = "") {
    const given = this.given.find((span) => sameSpan(span, { first, last, label }));
    const origin = given ? (isSuggested(given) ? "accepted" : given.origin) : "drawn";
    return { first, last, label, origin, code: label in TWINS ? code : "", confidence: 1 };
  }

  /** Add spans in place of all that they or the `cleared` ranges touch. With `more` of the state, it is one step of undo. */
  put(added, cleared = [], more = {}) {
    const ranges = [...added, ...cleared];
    const kept = this.spans.filter((span) => !ranges.some((range) => overlap(span, range)));
    const spans = [...kept, ...added].sort((a, b) => a.first - b.first);
    const state = { ...this.state, spans, ...more };
    if (JSON.stringify(state) === JSON.stringify(this.state)) return false;
    this.past.push(this.state);
    this.future = [];
    this.state = state;
    return true;
  }

  undo() {
    return this.#travel(this.past, this.future);
  }

  redo() {
    return this.#travel(this.future, this.past);
  }

  #travel(from, to) {
    if (!from.length) return false;
    to.push(this.state);
    this.state = from.pop();
    return true;
  }
}
