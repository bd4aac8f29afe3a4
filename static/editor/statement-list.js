import { make } from "./dom.js";
import { isSuggested } from "./labels.js";

const DOUBTFUL_BELOW = 0.5;
const FLAGS = [
  { flag: "who", title: "Someone else", note: "someone else", key: "⇧O", isSet: (each) => each.who === "other" },
  { flag: "stopped", title: "Stopped for it", note: "stopped for it", key: "⇧S", isSet: (each) => each.stopped },
  { flag: "overall", title: "Overall", note: "overall", key: "⇧V", isSet: (each) => each.overall },
];
const FOUND_IN = { column: "from the post’s drug column", parent: "from the post that it replies to" };

/** Draws a post's statements as lines, with a column for each kind, and under them the selected one's details. */
export class StatementList {
  constructor(statements) {
    this.statements = statements;
    this.count = make("span", { class: "muted" });
    this.kindButtons = statements.kinds.map(({ code, name, key, definition }) =>
      this.#button([make("kbd", {}, key), name], () => statements.chooseKind(code), { class: code, title: definition }),
    );
    const kinds = make("div", { class: "kinds", role: "group", "aria-label": "Kinds" }, ...this.kindButtons);
    this.head = make("div", { class: "statements-head" }, make("h2", {}, "Statements ", this.count), kinds);
    this.rows = make("ol");
    this.more = make("p", { class: "statements-more", hidden: "" });
    this.hint = make("p", { class: "muted small statements-hint" });
    this.details = make("div", { class: "statement-details small" });
    this.element = make("section", { class: "statements", "aria-label": "Statements" }, this.head, this.rows, this.more, this.hint, this.details);
    this.rows.addEventListener("scroll", () => this.#countHidden());
    new ResizeObserver(() => this.#measure()).observe(this.element);
  }

  draw() {
    const { all, selected, editor, kinds, awaiting } = this.statements;
    const drugs = this.statements.drugs.all;
    editor.view.element.classList.toggle("over-whole-list", Boolean(selected));
    this.count.textContent = all.length || "";
    this.element.classList.toggle("adding", !selected && Boolean(editor.selection ?? editor.recent));
    this.kindButtons.forEach((button, at) => button.setAttribute("aria-pressed", kinds[at].code === selected?.kind));
    this.hint.hidden = all.length > 0;
    this.hint.textContent = `${awaiting ? "The model is reading this post…" : "None so far."} To add one, select the words of an effect and choose its kind.`;
    // Drawing the rows afresh for each move of the cursor would be slow in a long post.
    const state = [all, selected, drugs.map(({ key }) => key).join(), this.statements.askingForDrug];
    if (state.some((part, at) => part !== this.state?.[at])) {
      const redrawn = Boolean(this.state); // the observer measures the first drawing
      this.state = state;
      this.rows.replaceChildren(...all.map((statement) => this.#row(statement, drugs)));
      this.details.replaceChildren(this.#drugChoices(drugs), this.#flags());
      this.#keepInView(this.rows.children[all.indexOf(selected)]);
      if (redrawn) this.#measure();
    }
    this.#light(selected);
    if (editor.palette.classes.size) return;
    // With no spans to show them, the drugs and the stated words are marked lightly.
    editor.view.paint("named", this.statements.drugs.mentions.map((place) => editor.passage.touched(place)));
    editor.view.paint("stated-words", all.map((statement) => editor.passage.touched(statement)));
  }

  #measure() {
    const { editor, selected } = this.statements;
    const height = `${this.element.offsetHeight - this.head.offsetHeight}px`;
    this.#countHidden();
    editor.foot.style.setProperty("--under-head", height);
    if (selected) editor.view.element.style.setProperty("--covered", height); // this restyles every word
  }

  /** Enter accepts every statement, so a long list says how many are out of sight. */
  #countHidden() {
    const { offsetTop, scrollTop, clientHeight, scrollHeight, children } = this.rows;
    const below = [...children].filter((row) => row.offsetTop + row.offsetHeight / 2 > offsetTop + scrollTop + clientHeight);
    this.more.hidden = scrollHeight <= clientHeight;
    this.more.textContent = below.length ? `↓ ${below.length} more` : "\u00a0";
  }

  #keepInView(row) {
    if (!row) return;
    const top = row.offsetTop - this.rows.offsetTop;
    this.rows.scrollTop = Math.min(top, Math.max(this.rows.scrollTop, top + row.offsetHeight - this.rows.clientHeight));
  }

  #light(statement) {
    const [effect, drug] = statement ? this.statements.endsOf(statement) : [];
    this.statements.editor.view.paint("effect-end", effect ? [effect] : []);
    this.statements.editor.view.paint("drug-end", drug ? [drug] : []);
  }

  #row(statement, drugs) {
    const { statements } = this;
    const selected = statement === statements.selected;
    const select = () => statements.select(selected ? null : statement);
    const line = this.#button(lineOf(statements, statement), select, { class: "statement-line", "aria-pressed": selected });
    const dots = statements.kinds.map(({ code, name }) => {
      const attributes = { class: code, title: name, "aria-label": name, "aria-pressed": code === statement.kind, tabindex: -1 };
      return this.#button([], () => statements.update({ kind: code }, statement), attributes);
    });
    const next = drugs[(drugs.findIndex(({ key }) => key === statements.drugs.keyOf(statement)) + 1) % drugs.length];
    const movable = next && next.key !== statements.drugs.keyOf(statement);
    const small = (sign, title, action) => this.#button([sign], action, { class: "statement-tool", title, "aria-label": title, tabindex: -1 });
    const look = !isSuggested(statement) ? "" : statement.confidence < DOUBTFUL_BELOW ? "suggested doubtful" : "suggested";
    return make(
      "li",
      {
        class: `statement ${look}${selected ? " current" : ""}`,
        mouseenter: () => this.#light(statement),
        mouseleave: () => this.#light(statements.selected),
      },
      line,
      movable ? small("⇄", `Move it to ${next.title}`, () => statements.chooseDrug(next, statement)) : make("span"),
      make("span", { class: "statement-kinds" }, ...dots),
      small("×", "Delete the statement", () => statements.remove(statement)),
    );
  }

  #drugChoices(drugs) {
    const { statements } = this;
    const own = statements.selected && statements.drugs.keyOf(statements.selected);
    const choices = drugs.map((drug, at) => {
      const choice = this.#detail(drug.title, at < 9 ? `⇧${at + 1}` : "", own === drug.key, () => statements.chooseDrug(drug));
      choice.title = [drug.drug, FOUND_IN[drug.foundIn]].filter(Boolean).join(", ");
      return choice;
    });
    return make(
      "div",
      { role: "group", "aria-label": "Drug" },
      make("span", { class: "muted" }, "Drug"),
      ...choices,
      this.#detail("Other words…", "⇧D", statements.askingForDrug, () => statements.askForDrug()),
      this.#detail("Unknown", "", own === "", () => statements.chooseDrug(null)),
    );
  }

  #flags() {
    const { statements } = this;
    const flags = FLAGS.map(({ flag, title, key, isSet }) =>
      this.#detail(title, key, Boolean(statements.selected && isSet(statements.selected)), () => statements.toggle(flag)),
    );
    return make("div", { role: "group", "aria-label": "Details" }, ...flags);
  }

  #detail(title, key, pressed, action) {
    const parts = [make("span", {}, title), ...(key ? [" ", make("kbd", {}, key)] : [])];
    return Object.assign(this.#button(parts, action, { "aria-pressed": pressed }), { disabled: !this.statements.selected });
  }

  /** The second click of a double click does nothing, since another row may be under the pointer by then. */
  #button(parts, action, attributes) {
    const click = (event) => {
      if (event.detail < 2) action();
      this.statements.editor.focus();
    };
    return make("button", { type: "button", click, ...attributes }, ...parts);
  }
}

/** Return the parts of a line such as “Keppra → side effect → so angry”. */
export function lineOf(statements, statement) {
  const drug = statements.drugs.titleOf(statement);
  const arrow = () => make("span", { class: "muted" }, " → ");
  const notes = [statement.name, ...FLAGS.filter(({ isSet }) => isSet(statement)).map(({ note }) => note)].filter(Boolean);
  return [
    drug ? make("b", {}, drug) : make("i", { class: "muted" }, "unknown drug"),
    arrow(),
    make("span", { class: `kind ${statement.kind}` }, statements.kindOf(statement).name),
    arrow(),
    make("span", { class: "words" }, statements.editor.passage.brief(statements.endsOf(statement)[0])),
    ...(notes.length ? [" ", make("small", { class: "muted" }, `(${notes.join(", ")})`)] : []),
  ];
}
