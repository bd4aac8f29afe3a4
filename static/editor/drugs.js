const SENTENCE_END = /[.!?]\s|\n/;
const distance = (a, b) => Math.max(a.start - b.end, b.start - a.end, 0);

/** The drugs that a post's statements can be about: those in its text, its drug column and the post that it answers. */
export class Drugs {
  #names = new Map(); // the generic name behind words of the post, as far as the server has given it

  constructor(editor, given) {
    Object.assign(this, { editor, given, met: [] });
    for (const { drug, start, end } of given.filter((each) => each.found_in === "text")) this.#learn(drug, start, end);
  }

  /** Keep on offer the drugs of statements that came from the server, even once no statement has them. */
  meet(statements) {
    this.met.push(...statements);
    for (const each of statements) if (each.drug && each.drug_end) this.#learn(each.drug, each.drug_start, each.drug_end);
  }

  #learn(drug, start, end) {
    this.#names.set(this.editor.passage.slice(start, end).toLowerCase(), drug);
  }

  /** Return a statement's drug fields for these words. The server names a drug that it has not named before. */
  inWords({ start, end }) {
    return { drug: this.#names.get(this.editor.passage.slice(start, end).toLowerCase()), drug_start: start, drug_end: end };
  }

  /** Return the drug as the post has it. */
  titleOf({ drug, drug_start, drug_end }) {
    return drug_end ? this.editor.passage.slice(drug_start, drug_end) : drug;
  }

  keyOf(statement) {
    return (statement.drug ?? this.titleOf(statement)).toLowerCase();
  }

  /** Where the text names drugs. If drugs are being labelled, that follows the person's marks. */
  get mentions() {
    const { palette, labels, passage } = this.editor;
    if (!palette.classes.has("D")) return this.given.filter((each) => each.found_in === "text");
    return labels.spans.filter((span) => span.label === "D").map((span) => passage.inOffsets(span));
  }

  /** Each drug once: its `key`, `title`, generic name, and `places` in the text. */
  get all() {
    const elsewhere = this.given.filter((each) => each.found_in !== "text");
    const stated = [...this.met, ...this.editor.labels.state.statements];
    const found = new Map();
    for (const each of [...this.mentions.map((place) => this.inWords(place)), ...elsewhere, ...stated]) {
      const key = this.keyOf(each);
      if (!key) continue;
      if (!found.has(key)) found.set(key, { key, title: this.titleOf(each), drug: each.drug, places: [] });
      if (each.drug_end) found.get(key).places.push({ start: each.drug_start, end: each.drug_end });
      if (each.found_in) found.get(key).foundIn ??= each.found_in;
    }
    return [...found.values()];
  }

  /** Return a statement's drug fields for one of `all`, at its mention nearest to the effect. */
  near(effect, { drug, places }) {
    const [place] = places.toSorted((a, b) => distance(a, effect) - distance(b, effect));
    return { drug, drug_start: place?.start, drug_end: place?.end };
  }

  /** Return the drugs, likeliest first: one in the effect's sentence, the column's, the last one before it, any other. */
  likeliest(effect) {
    const { passage } = this.editor;
    const rankOf = (place) => {
      const between = passage.slice(Math.min(place.end, effect.end), Math.max(place.start, effect.start));
      const tier = !SENTENCE_END.test(between) ? 0 : place.start < effect.start ? 2 : 3;
      return tier * passage.characters.length + distance(place, effect);
    };
    const rank = ({ places, foundIn }) =>
      Math.min((foundIn === "column" ? 1 : 4) * passage.characters.length, ...places.map(rankOf));
    return this.all.sort((a, b) => rank(a) - rank(b));
  }
}
