const KEPT_AT_EDGE = 3; // tokens

/** A text cut into the server's tokens. The server counts code points and JavaScript counts UTF-16 units,
 * so the editor works in token indexes, and only this module turns offsets into text. */
export class Passage {
  constructor(text, tokens) {
    this.characters = Array.from(text);
    this.tokens = tokens;
    this.words = tokens.map(([start, end]) => this.slice(start, end));
    this.starts = new Map(tokens.map(([start], index) => [start, index]));
    this.ends = new Map(tokens.map(([, end], index) => [end, index]));
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  gapBefore(index) {
    return this.slice(index ? this.tokens[index - 1][1] : 0, this.tokens[index][0]);
  }

  isWord(index) {
    return /[\p{L}\p{N}]/u.test(this.words[index]);
  }

  inTokens({ start, end, ...rest }) {
    return { first: this.starts.get(start), last: this.ends.get(end), ...rest };
  }

  /** Return the tokens that a stretch of offsets touches, wherever its edges lie. */
  touched({ start, end }) {
    const first = this.starts.get(start) ?? this.tokens.findIndex((token) => token[1] > start);
    const last = this.ends.get(end) ?? this.tokens.findLastIndex((token) => token[0] < end);
    return first < 0 || first > last ? { first: Math.max(last, 0), last: Math.max(last, 0) } : { first, last };
  }

  inOffsets({ first, last, ...rest }) {
    return { start: this.tokens[first][0], end: this.tokens[last][1], ...rest };
  }

  textOf({ first, last }) {
    return this.slice(this.tokens[first][0], this.tokens[last][1]);
  }

  /** Return the text of up to `count` tokens before a range, and after it. */
  around({ first, last }, count) {
    const [from, to] = [this.tokens[Math.max(0, first - count)], this.tokens[last + count] ?? this.tokens.at(-1)];
    return [this.slice(from[0], this.tokens[first][0]), this.slice(this.tokens[last][1], to[1])];
  }

  /** Return a range's words, without the middle of a long one. */
  brief({ first, last }) {
    if (last - first < 3 * KEPT_AT_EDGE) return this.textOf({ first, last });
    return `${this.textOf({ first, last: first + KEPT_AT_EDGE - 1 })} … ${this.textOf({ first: last - KEPT_AT_EDGE + 1, last })}`;
  }

  /** Return each range that holds the same words, in any letter case. */
  occurrences({ first, last }) {
    const folded = this.words.map((word) => word.toLowerCase().replaceAll("’", "'"));
    const wanted = folded.slice(first, last + 1);
    const starts = [...folded.keys()].filter((at) => wanted.every((word, offset) => folded[at + offset] === word));
    return starts.map((at) => ({ first: at, last: at + last - first }));
  }
}
