import { Drugs } from "./drugs.js";
import { digitOf, keyName } from "./keys.js";
import { isSuggested } from "./labels.js";
import { StatementList } from "./statement-list.js";

const NO_DRUG = { drug: "", drug_start: undefined, drug_end: undefined };
const PLAIN = { who: "self", overall: false, stopped: false };

// What keys do while a statement is selected.
const ON_SELECTED = {
  x: (them) => them.remove(),
  Delete: (them) => them.remove(),
  Backspace: (them) => them.remove(),
  " ": (them) => them.update({}),
  Escape: (them) => them.select(null),
  "Shift+o": (them) => them.toggle("who"),
  "Shift+s": (them) => them.toggle("stopped"),
  "Shift+v": (them) => them.toggle("overall"),
  "Shift+d": (them) => them.askForDrug(),
  "Shift+ArrowRight": (them) => them.moveEdge("last", 1),
  "Shift+ArrowLeft": (them) => them.moveEdge("last", -1),
  ",": (them) => them.moveEdge("first", -1),
  ".": (them) => them.moveEdge("first", 1),
};

/** Edits the statements of the post in a `SpanEditor`, and shares its undo. Statements keep the server's offsets. */
export class Statements {
  askingForDrug = false; // the next words that are chosen become the selected statement's drug
  #selected = null;
  #lastId = 0;

  constructor(editor, { statements, drugs, awaiting }, kinds) {
    Object.assign(this, { editor, kinds, awaiting });
    this.drugs = new Drugs(editor, drugs);
    this.initial = editor.labels.state.statements = this.received(statements);
    this.list = new StatementList(this);
    editor.foot.append(this.list.element);
    editor.view.element.classList.add("over-statements");
    editor.keyHandlers.push(this);
  }

  /** Return statements from the server as the editor holds them. */
  received(statements) {
    this.drugs.meet(statements);
    return statements.map((each) => ({ ...PLAIN, ...each, id: ++this.#lastId }));
  }

  get all() {
    return this.editor.labels.state.statements;
  }

  get selected() {
    return this.all.find((each) => each.id === this.#selected);
  }

  get touched() {
    return this.all !== this.initial;
  }

  asSaved() {
    return this.all.map(({ id, ...statement }) => statement);
  }

  /** Show suggestions that came late, unless the person has begun on their own. Return whether any is shown. */
  suggest(statements) {
    const { state, past, future } = this.editor.labels;
    const states = [state, ...past, ...future];
    const untouched = states.every((each) => each.statements === this.initial);
    if (untouched) {
      this.initial = this.received(statements);
      for (const each of states) each.statements = this.initial;
    }
    this.awaiting = false;
    this.list.draw();
    return untouched && statements.length > 0;
  }

  handleKey(event) {
    const [name, digit, selected] = [keyName(event), digitOf(event), this.selected];
    const move = { "Shift+j": 1, "Shift+k": -1, ...(this.editor.palette.classes.size ? {} : { j: 1, k: -1 }) }[name];
    if (this.askingForDrug) return this.#handleKeyWhileAsking(name);
    if (move) this.#move(move);
    else if (digit && !event.shiftKey && this.kinds[digit - 1]) this.chooseKind(this.kinds[digit - 1].code);
    else if (!selected) return false;
    else if (digit && event.shiftKey && this.drugs.all[digit - 1]) this.chooseDrug(this.drugs.all[digit - 1]);
    else if (!Object.hasOwn(ON_SELECTED, name)) return false;
    else if (!event.repeat || name.includes("Arrow")) ON_SELECTED[name](this); // a held key must not delete them all
    return true;
  }

  #handleKeyWhileAsking(name) {
    if (name === "Escape") this.select(this.selected);
    else if (!["Shift+d", "Enter"].includes(name)) return false;
    else if (this.editor.selection) this.takeWords(this.editor.selection);
    else this.select(this.selected);
    return true;
  }

  // Selecting

  select(statement, reveal = true) {
    const { editor } = this;
    this.#selected = statement?.id ?? null;
    this.askingForDrug = false;
    if (statement && reveal) editor.cursor = editor.passage.touched(statement).first;
    editor.select(null);
    if (statement && reveal) for (const end of this.endsOf(statement).toReversed()) editor.view.reveal(end);
  }

  /** Return the tokens of a statement's effect and, if the text names it, of its drug. */
  endsOf({ start, end, drug_start, drug_end }) {
    const ends = [{ start, end }, ...(drug_end ? [{ start: drug_start, end: drug_end }] : [])];
    return ends.map((each) => this.editor.passage.touched(each));
  }

  #move(direction) {
    const at = this.all.indexOf(this.selected);
    if (!this.all.length) return this.editor.say("There is no statement.");
    this.select(this.all.at(at < 0 ? Math.min(direction, 0) : (at + direction) % this.all.length));
  }

  /** The editor calls this whenever its selection or its labels change. Choosing words lets the statement go. */
  follow() {
    const { selection, recent } = this.editor;
    if (!this.selected || (!this.askingForDrug && (selection || recent))) {
      this.#selected = null;
      this.askingForDrug = false;
    }
    this.list.draw();
  }

  /** Return what the editor's status line should say, if this is about a statement. */
  get description() {
    const statement = this.selected;
    if (this.askingForDrug) return "Which drug? Click its words, or select them and press Enter. Esc leaves it as it is.";
    if (!statement) return "";
    const sure = statement.confidence < 1 ? `, ${Math.round(statement.confidence * 100)}% sure` : "";
    const words = this.editor.passage.brief(this.endsOf(statement)[0]);
    const line = `${this.drugs.titleOf(statement) || "Unknown drug"} → ${this.kindOf(statement).name} → ${words}`;
    return `${line}: ${isSuggested(statement) ? `suggested${sure}` : statement.origin}.`;
  }

  kindOf(statement) {
    return this.kinds.find((kind) => kind.code === statement.kind);
  }

  // Changing

  /** A kind changes the selected statement, or else makes one of the selected words. */
  chooseKind(kind) {
    const { selection, recent, passage } = this.editor;
    if (this.selected) return this.update({ kind });
    if (!(selection ?? recent)) return this.editor.say("Select the words of the effect first, then choose its kind.");
    const { start, end } = passage.inOffsets(selection ?? recent);
    // The same words and kind once more are for the next drug, since an effect can be put down to two.
    const taken = this.all.filter((each) => each.start === start && each.end === end && each.kind === kind);
    const drug = this.drugs.likeliest({ start, end }).find(({ key }) => !taken.some((each) => this.drugs.keyOf(each) === key));
    if (!drug && taken.some((each) => !this.drugs.keyOf(each))) return this.select(taken[0]);
    const named = drug ? this.drugs.near({ start, end }, drug) : NO_DRUG;
    const added = { ...PLAIN, start, end, kind, ...named, origin: "drawn", id: ++this.#lastId };
    this.#commit([...this.all, added], added);
    if (!drug) this.askForDrug();
  }

  /** Move a statement to one of the post's drugs, or with `null` to none. */
  chooseDrug(drug, statement = this.selected) {
    this.update(drug ? this.drugs.near(statement, drug) : NO_DRUG, statement);
  }

  askForDrug() {
    this.askingForDrug = true;
    this.editor.select(null);
  }

  /** Take a range of tokens as the drug, if one was asked for or Shift is held. Return whether it was taken. */
  takeWords(range, shift = false) {
    if (!this.askingForDrug && !(shift && this.selected)) return false;
    this.update(this.drugs.inWords(this.editor.passage.inOffsets(range)));
    return true;
  }

  toggle(flag) {
    const was = this.selected[flag];
    this.update({ [flag]: flag === "who" ? { self: "other", other: "self" }[was] : !was });
  }

  moveEdge(edge, by) {
    const [words] = this.endsOf(this.selected);
    const range = { ...words, [edge]: words[edge] + by };
    if (range.first <= range.last && range[edge] in this.editor.passage.words) this.update(this.editor.passage.inOffsets(range));
  }

  /** A suggestion that is changed or confirmed becomes the person's: accepted if it still claims the same. */
  update(fields, statement = this.selected) {
    const { confidence, ...changed } = { ...statement, ...fields };
    const given = this.initial.find((each) => this.claimOf(each) === this.claimOf(changed));
    changed.origin = given ? (isSuggested(given) ? "accepted" : given.origin) : "drawn";
    this.#commit(this.all.map((each) => (each === statement ? changed : each)), this.selected);
  }

  /** Deleting the selected statement selects the next, so that the keys can go down the list. */
  remove(statement = this.selected) {
    const next = statement === this.selected ? this.all[this.all.indexOf(statement) + 1] : this.selected;
    this.#commit(this.all.filter((each) => each !== statement), next);
  }

  claimOf(statement) {
    return JSON.stringify([statement.start, statement.end, this.drugs.keyOf(statement), statement.kind]);
  }

  #commit(statements, selected) {
    this.editor.change([], [], { statements: inOrder(statements) });
    this.select(selected, false);
  }
}

export const inOrder = (statements) => statements.toSorted((a, b) => a.start - b.start || a.id - b.id);
