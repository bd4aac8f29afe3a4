import { button, make } from "./dom.js";
import { EDITING, isSpokenFor, keyName } from "./keys.js";
import { Labels, TWINS, isDoubtful, isSuggested, overlap } from "./labels.js";
import { Palette } from "./palette.js";
import { Passage } from "./passage.js";
import { watchPointer } from "./pointer.js";
import { TextView } from "./text-view.js";

const OUTSIDE = "O";

/** Edits the spans of one text, for labelling, adjudication and flagged sentences alike. It saves nothing itself. */
export class SpanEditor {
  selection = null; // a range of tokens; if a span has just that range, the span is selected
  cursor = -1; // where the keys go on from when nothing is selected
  recent = null; // the range that was marked last
  undecided = []; // ranges that need a decision, besides the doubtful spans
  statements = null; // the editor of the post's statements, where those are labelled too
  keyHandlers = []; // others that get each key first, and return whether they took it
  #byPointer = false;

  constructor(element, { text, tokens, spans, classes }, { hand = null, onChange, onSelect } = {}) {
    Object.assign(this, { onChange, onSelect });
    this.passage = new Passage(text, tokens);
    this.labels = new Labels(spans.map((span) => this.passage.inTokens(span)));
    this.view = new TextView(this.passage);
    this.palette = new Palette(classes, (label) => this.#pick(label));
    this.hand = this.palette.classes.has(hand) ? hand : null;
    this.status = make("p", { class: "editor-status small muted", "aria-live": "polite" });
    this.tools = {
      remove: button("Delete", "x", () => this.remove()),
      every: button("Every occurrence", "a", () => this.markEvery(), { class: "needs-spans" }),
      undo: button("Undo", "z", () => this.undo()),
      redo: button("Redo", "y", () => this.redo()),
    };
    this.bar = make("div", { class: "editor-tools row small" }, ...Object.values(this.tools));
    this.bar.addEventListener("click", () => this.focus());
    this.foot = make("div", { class: "editor-foot" }, this.status);
    const main = make("div", { class: "editor-main" }, this.bar, this.view.element, this.foot);
    const root = make("div", { class: "editor", keydown: (event) => this.handleKey(event) }, main, this.palette.element);
    root.classList.toggle("no-spans", !classes.length);
    this.element = make("div", { class: "editor-frame" }, root);
    element.replaceChildren(this.element);
    watchPointer(this.view.element, {
      dragging: (range) => this.view.paint("selected", range ? [range] : []),
      drag: (range, shift) => this.statements?.takeWords(range, shift) || this.#sweep(range),
      click: (index, how) => this.#click(index, how),
      remove: (index) => this.#markByPointer(this.labels.at(index), OUTSIDE),
    });
    this.view.draw(this.labels.spans);
    this.#show();
  }

  spans() {
    return this.labels.spans.map((span) => this.passage.inOffsets(span));
  }

  /** The span that a command applies to: the selected one, or else the one just marked. */
  get span() {
    const range = this.selection ?? this.recent;
    return range ? this.labels.exactly(range) : undefined;
  }

  focus() {
    this.view.element.focus({ preventScroll: true });
  }

  say(message) {
    this.status.textContent = message;
  }

  /** Return whether the key was the editor's. */
  handleKey(event) {
    if (isSpokenFor(event)) return false;
    const taken = this.keyHandlers.some((handler) => handler.handleKey(event)) || this.#handleOwnKey(keyName(event));
    if (taken) event.preventDefault();
    return taken;
  }

  #handleOwnKey(name) {
    const label = this.palette.byKey(name);
    if (label) this.choose(label);
    else if (Object.hasOwn(EDITING, name)) EDITING[name](this);
    else if (name === "Escape" && this.selection) this.select(null);
    else if (name === "Escape" && this.hand) this.hold(null);
    else return false;
    return true;
  }

  // Selecting

  select(range, byPointer = false) {
    this.selection = range && { first: range.first, last: range.last };
    this.recent = null;
    this.#byPointer = byPointer;
    if (range) this.cursor = range.first;
    if (range && !byPointer) this.view.reveal(range);
    this.#show();
  }

  #selectAt(index) {
    if (index !== undefined) this.select(this.labels.at(index) ?? { first: index, last: index });
  }

  #edge(direction) {
    return this.selection?.[direction > 0 ? "last" : "first"] ?? this.cursor;
  }

  moveByWord(direction, from = this.#edge(direction)) {
    for (let at = from + direction; at in this.passage.words; at += direction) {
      if (this.passage.isWord(at) || this.labels.at(at)) return this.#selectAt(at);
    }
  }

  moveByLine(direction) {
    const from = this.#edge(direction);
    if (from < 0) this.moveByWord(1);
    else this.#selectAt(this.view.across(from, direction));
  }

  moveBySpan(direction, ranges = this.labels.spans, none = "There is no span.") {
    const ordered = direction > 0 ? ranges : ranges.toReversed();
    const next = ordered.find((range) => (range.first - this.cursor) * direction > 0) ?? ordered[0];
    if (next) this.select(next);
    else this.say(none);
  }

  moveByDoubt(direction) {
    const ranges = [...this.labels.spans.filter(isDoubtful), ...this.undecided].sort((a, b) => a.first - b.first);
    this.moveBySpan(direction, ranges, "Nothing is doubtful.");
  }

  moveEdge(edge, by) {
    const from = this.selection ?? this.span;
    if (!from) return this.moveByWord(1);
    const range = { first: from.first, last: from.last, [edge]: from[edge] + by };
    if (range.first > range.last || !(range[edge] in this.passage.words)) return;
    const span = this.span;
    if (span) this.change([this.labels.drawn(range, span.label, span.code)], [span]);
    this.select(range);
  }

  // Marking

  /** A class marks what is selected. With nothing selected it is taken in hand, for the pointer to mark with. */
  choose(label) {
    if (!this.selection) this.hold(label);
    else if (this.#byPointer) this.#markByPointer(this.selection, label);
    else this.#mark(this.selection, label);
  }

  hold(label) {
    this.hand = label;
    this.#show();
  }

  #pick(label) {
    this.choose(label === this.hand && !this.selection ? null : label);
    this.focus();
  }

  #mark(range, label) {
    if (label === OUTSIDE) this.change([], [range]);
    else this.change([this.labels.drawn(range, label, this.labels.exactly(range)?.code)]);
  }

  /** Nothing stays selected, so that the next class key changes the class in hand and not this span. */
  #markByPointer(range, label) {
    Object.assign(this, { selection: null, recent: range, cursor: range.last });
    this.#mark(range, label);
  }

  #sweep(range) {
    if (this.hand) this.#markByPointer(range, this.hand);
    else this.select(range, true);
  }

  #click(index, { onCode, extend }) {
    if (index === undefined) return this.statements ? this.statements.select(null) : this.select(null);
    const span = this.labels.at(index);
    if (this.statements?.takeWords(span ?? { first: index, last: index }, extend)) return;
    const from = this.selection ?? this.recent;
    if (extend && from) this.#sweep({ first: Math.min(from.first, index), last: Math.max(from.last, index) });
    else if (onCode && this.palette.classes.has(TWINS[span.label])) this.#markByPointer(span, TWINS[span.label]);
    else if (span && this.hand !== OUTSIDE) this.select(span, true);
    else this.#sweep({ first: index, last: index });
  }

  remove() {
    if (this.statements?.selected) this.statements.remove();
    else if (this.selection) this.choose(OUTSIDE);
    else if (this.span) this.#markByPointer(this.span, OUTSIDE);
  }

  confirm(code = this.span?.code) {
    if (this.span) this.change([this.labels.drawn(this.span, this.span.label, code)]);
  }

  /** Mark the span's words wherever else they stand, except within a longer span or on one that a person made. */
  markEvery() {
    const span = this.span;
    if (!span) return this.say("Select or mark a span first.");
    const added = [this.labels.drawn(span, span.label, span.code)];
    for (const range of this.passage.occurrences(span)) {
      const yields = (other) => isSuggested(other) && other.first >= range.first && other.last <= range.last;
      const free = [...this.labels.spans, ...added].every((other) => !overlap(other, range) || yields(other));
      if (free) added.push(this.labels.drawn(range, span.label, span.code));
    }
    this.change(added);
    this.say(`Marked “${this.passage.textOf(span)}” ${added.length - 1} more ${added.length === 2 ? "time" : "times"}.`);
  }

  change(added, cleared, more) {
    this.#after(this.labels.put(added, cleared, more));
  }

  undo() {
    this.#after(this.labels.undo());
  }

  redo() {
    this.#after(this.labels.redo());
  }

  #after(changed) {
    if (changed) this.view.draw(this.labels.spans);
    this.#show();
    if (changed) this.onChange?.();
  }

  // Showing

  pointOut(ranges) {
    this.undecided = ranges;
    this.view.paint("undecided", ranges);
  }

  #show() {
    const span = this.span;
    this.view.paint("selected", this.selection ? [this.selection] : []);
    this.view.element.classList.toggle("holding", Boolean(this.hand));
    this.palette.show(this.hand, this.selection ? span?.label : undefined);
    this.statements?.follow();
    const onSpan = span || (this.selection && this.labels.spans.some((other) => overlap(other, this.selection)));
    this.tools.remove.disabled = !onSpan && !this.statements?.selected;
    this.tools.every.disabled = !span;
    this.tools.undo.disabled = !this.labels.past.length;
    this.tools.redo.disabled = !this.labels.future.length;
    this.say(this.statements?.description || this.#description(span));
    this.onSelect?.(this);
  }

  #description(span) {
    const name = (label) => this.palette.classes.get(label).name.toLowerCase();
    if (span) {
      const share = span.confidence < 1 ? `, ${Math.round(span.confidence * 100)}% sure` : "";
      const sure = span.confidence ? share : " by the dictionary, but not by the model";
      return `“${this.passage.brief(span)}”: ${name(span.label)}, ${isSuggested(span) ? `suggested${sure}` : span.origin}.`;
    }
    const next = [this.palette.classes.size && "a class’s key to mark it", this.statements && "a kind’s number to make a statement"];
    if (this.selection) return `“${this.passage.brief(this.selection)}”: press ${next.filter(Boolean).join(", or ")}.`;
    return this.hand ? `In hand: ${name(this.hand)}. Esc puts it down.` : "";
  }
}
