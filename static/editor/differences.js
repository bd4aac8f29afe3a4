import { button, make } from "./dom.js";
import { digitOf } from "./keys.js";
import { overlap, sameRange, sameSpan } from "./labels.js";
import { lineOf } from "./statement-list.js";
import { inOrder } from "./statements.js";

const CONTEXT = 2; // tokens on each side
const UNMARKED = -1;

/** The annotators' versions side by side, a row for each place where their spans or their statements differ. */
export class Differences {
  #visited = null; // the place that the table has selected in the text

  constructor(editor, post) {
    const { passage, statements, labels } = editor;
    Object.assign(this, { editor, annotators: post.annotators });
    const placed = (place, onSpans, read) => ({ ...place, ...passage.touched(place), onSpans, readings: place.readings.map(read) });
    this.places = [
      ...post.differences.map((place) => placed(place, true, (spans) => spans.map((span) => passage.inTokens(span)))),
      ...post.statement_differences.map((place) => placed(place, false, (stated) => statements.received(stated))),
    ];
    this.agreed = new Set(statements?.received(post.agreed_statements).map((each) => this.#substance(each)));
    labels.state.settled = post.settled;

    this.rows = this.places.map((place) => this.#row(place));
    this.summary = make("caption");
    const heads = this.annotators.map((name, index) => {
      const take = button(`Take ${name}’s`, index < 9 ? `⇧${index + 1}` : "", () => this.take(this.places, index));
      return make("th", { scope: "col" }, take);
    });
    this.head = make("tr", {}, make("th", { scope: "col" }, "Place"), ...heads, make("th", { scope: "col" }, "Neither"));
    const table = make("table", {}, this.summary, make("thead", {}, this.head), make("tbody", {}, ...this.rows));
    this.element = make("div", { class: "differences scroll" }, table);
    if (!this.places.length) return;
    if (statements) editor.foot.after(statements.list.element); // only one of the two can stay in view
    editor.foot.append(this.element);
    editor.view.element.classList.add("over-differences");
    editor.keyHandlers.unshift(this);
  }

  /** The places that still need a decision. */
  get open() {
    const { settled } = this.editor.labels.state;
    return this.places.filter((place) => !settled.includes(place.id) && !this.#labelsAt(place).length);
  }

  get settled() {
    const open = this.open;
    return this.places.filter((place) => !open.includes(place)).map((place) => place.id);
  }

  /** The place that a digit settles. On other words, or on a statement, a digit is a statement's kind. */
  get current() {
    const { selection, recent, statements } = this.editor;
    if (selection && this.#visited && sameRange(selection, this.#visited)) return this.#visited;
    const here = (statements ? this.open : this.places).find((place) => selection && overlap(place, selection));
    return here ?? (statements && (selection || recent || statements.selected) ? undefined : this.open[0]);
  }

  #labelsAt(place) {
    const { spans, statements } = this.editor.labels.state;
    if (place.onSpans) return spans.filter((span) => overlap(span, place));
    return statements.filter((each) => each.start < place.end && place.start < each.end && !this.agreed.has(this.#substance(each)));
  }

  #substance(statement) {
    return [this.editor.statements.claimOf(statement), statement.who, statement.overall, statement.stopped].join();
  }

  goTo(place) {
    this.#visited = place;
    this.editor.select(place ?? null);
  }

  goToNext(after) {
    const open = this.open;
    this.goTo(open.find((place) => this.places.indexOf(place) > this.places.indexOf(after)) ?? open[0]);
  }

  /** Settle places as one annotator labelled them, or with UNMARKED as nobody did. */
  take(places, index) {
    const { settled, statements } = this.editor.labels.state;
    const [onSpans, onStatements] = [true, false].map((layer) => places.filter((place) => place.onSpans === layer));
    const taken = (some) => some.flatMap((place) => place.readings[index] ?? []);
    const replaced = onStatements.flatMap((place) => this.#labelsAt(place));
    this.editor.change(taken(onSpans), onSpans, {
      statements: inOrder([...statements.filter((each) => !replaced.includes(each)), ...taken(onStatements)]),
      settled: [...new Set([...settled, ...places.map((place) => place.id)])],
    });
    this.goToNext(places[0]);
    this.editor.focus();
  }

  handleKey(event) {
    const index = digitOf(event) - 1;
    const places = event.shiftKey && !this.editor.statements?.selected ? this.places : [this.current].filter(Boolean);
    if (!(index < this.annotators.length) || !places.length) return false;
    if (!event.repeat) this.take(places, index);
    return true;
  }

  show() {
    const [open, current] = [this.open, this.current];
    this.editor.pointOut(open);
    this.summary.textContent = open.length
      ? `Differences to settle: ${open.length} of ${this.places.length}.`
      : "Every difference is settled. Press Enter to make this gold.";
    if (open.includes(current) && this.editor.selection && sameRange(current, this.editor.selection)) {
      this.editor.say(`“${this.editor.passage.brief(current)}”: press the number of the reading to keep, or label it your own way.`);
    }
    this.places.forEach((place, at) => {
      const [labels, row] = [this.#labelsAt(place), this.rows[at]];
      const same = place.onSpans ? sameSpan : (a, b) => this.#substance(a) === this.#substance(b);
      const holds = (reading) => reading.length === labels.length && reading.every((a) => labels.some((b) => same(a, b)));
      row.querySelectorAll("td button").forEach((choice, index) => {
        choice.setAttribute("aria-pressed", !open.includes(place) && holds(place.readings[index] ?? []));
      });
      row.classList.toggle("current", place === current);
      if (place === current && row.isConnected) this.element.scrollTop = row.offsetTop - this.head.offsetHeight;
    });
  }

  #row(place) {
    const { passage, statements } = this.editor;
    const [before, after] = passage.around(place, CONTEXT);
    const visit = () => {
      this.goTo(place);
      this.editor.focus();
    };
    const go = button(make("span", {}, before, make("strong", {}, passage.brief(place)), after), "", visit, { class: "link" });
    const shown = (label) =>
      place.onSpans
        ? make("mark", { class: `span ${label.label}` }, passage.brief(label), make("small", {}, label.label))
        : make("span", { class: "reading" }, ...lineOf(statements, label));
    const cells = [...place.readings, []].map((reading, at) => {
      const index = at < place.readings.length ? at : UNMARKED;
      const nothing = make("span", { class: "muted" }, "nothing");
      const key = index < 9 ? [make("kbd", {}, String(index + 1)), " "] : [];
      // The table scrolls after a click, so the second of a double click would settle another place.
      const click = (event) => (event.detail < 2 ? this.take([place], index) : this.editor.focus());
      const labels = reading.length ? reading.flatMap((label) => [shown(label), " "]) : [nothing];
      return make("td", {}, make("button", { type: "button", click }, ...key, ...labels));
    });
    return make("tr", {}, make("th", { scope: "row" }, go), ...cells);
  }
}
