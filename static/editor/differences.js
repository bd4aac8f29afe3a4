import { button, make } from "./dom.js";
import { overlap, sameRange, sameSpan } from "./labels.js";

const CONTEXT = 2; // tokens on each side

/** The annotators' versions side by side, a row for each place where they differ. */
export class Differences {
  constructor(editor, { annotators, differences, status }) {
    const inTokens = (range) => editor.passage.inTokens(range);
    Object.assign(this, { editor, annotators, wasSettled: status === "done" });
    this.places = differences.map((place) => ({ ...inTokens(place), readings: place.readings.map((spans) => spans.map(inTokens)) }));
    this.rows = this.places.map((place) => this.#row(place));
    this.summary = make("caption");
    const heads = annotators.map((name, index) => {
      const take = button(`Take ${name}’s`, index < 9 ? `⇧${index + 1}` : "", () => this.take(this.places, index));
      return make("th", { scope: "col" }, take);
    });
    this.head = make("tr", {}, make("th", { scope: "col" }, "Place"), ...heads, make("th", { scope: "col" }, "Unmarked"));
    const table = make("table", {}, this.summary, make("thead", {}, this.head), make("tbody", {}, ...this.rows));
    this.element = make("div", { class: "differences scroll" }, table);
    this.element.hidden = !this.places.length;
  }

  /** The places that still need a decision. */
  get open() {
    const { spans, settled } = this.editor.labels.state;
    const decided = (place) => settled.includes(place.first) || spans.some((span) => overlap(span, place));
    return this.wasSettled ? [] : this.places.filter((place) => !decided(place));
  }

  get current() {
    const selection = this.editor.selection;
    return (selection && this.places.find((place) => overlap(place, selection))) ?? this.open[0];
  }

  /** Settle places as one annotator marked them; as nobody did, if `index` is -1. */
  take(places, index) {
    this.editor.change(places.flatMap((place) => place.readings[index] ?? []), places, places.map((place) => place.first));
    const open = this.open;
    this.editor.select(open.find((place) => place.first > places[0].first) ?? open[0] ?? null);
    this.editor.focus();
  }

  /** Digits are known by their place on the keyboard, since Shift turns them into signs. */
  handleKey(event) {
    const index = Number(event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1]) - 1;
    if (!(index < this.annotators.length) || event.ctrlKey || event.metaKey || event.altKey) return false;
    const places = event.shiftKey ? this.places : [this.current].filter(Boolean);
    if (places.length) this.take(places, index);
    return true;
  }

  show() {
    const [open, current] = [this.open, this.current];
    this.editor.pointOut(open);
    this.summary.textContent = open.length
      ? `Differences to settle: ${open.length} of ${this.places.length}.`
      : "Every difference is settled. Press Enter to make this gold.";
    if (open.includes(current) && this.editor.selection && sameRange(current, this.editor.selection)) {
      this.editor.say(`“${this.editor.passage.brief(current)}”: press the number of the reading to keep, or mark it your own way.`);
    }
    this.places.forEach((place, at) => {
      const marked = this.editor.labels.spans.filter((span) => overlap(span, place));
      const holds = (spans) => spans.length === marked.length && spans.every((span, n) => sameSpan(span, marked[n]));
      const row = this.rows[at];
      row.querySelectorAll("td button").forEach((choice, index) => {
        choice.setAttribute("aria-pressed", !open.includes(place) && holds(place.readings[index] ?? []));
      });
      row.classList.toggle("current", place === current);
      if (place === current && row.isConnected) this.element.scrollTop = row.offsetTop - this.head.offsetHeight;
    });
  }

  #row(place) {
    const { passage } = this.editor;
    const [before, after] = passage.around(place, CONTEXT);
    const visit = () => {
      this.editor.select(place);
      this.editor.focus();
    };
    const go = button(make("span", {}, before, make("strong", {}, passage.brief(place)), after), "", visit, { class: "link" });
    const cells = [...place.readings, []].map((spans, at) => {
      const index = at < place.readings.length ? at : -1;
      const marks = spans.flatMap((span) => [make("mark", { class: `span ${span.label}` }, passage.brief(span), make("small", {}, span.label)), " "]);
      const shown = marks.length ? marks : [make("span", { class: "muted" }, "nothing")];
      const key = index < 9 ? [make("kbd", {}, String(index + 1)), " "] : [];
      return make("td", {}, make("button", { type: "button", click: () => this.take([place], index) }, ...key, ...shown));
    });
    return make("tr", {}, make("th", { scope: "row" }, go), ...cells);
  }
}
