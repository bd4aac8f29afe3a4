import { make } from "./dom.js";
import { isDoubtful, isSuggested } from "./labels.js";

/** Draws a passage with its spans. Codes float above the words, so marking never moves a word under the pointer. */
export class TextView {
  constructor(passage) {
    this.passage = passage;
    this.words = passage.words.map((word, index) => make("span", { "data-token": index }, word));
    this.gaps = passage.words.map((_, index) => make("span", {}, passage.gapBefore(index)));
    this.painted = new Map();
    this.element = make("div", { class: "editor-text", tabindex: 0, role: "application", "aria-label": "Text to label" });
  }

  draw(spans) {
    for (const code of this.element.querySelectorAll(".code")) code.remove();
    const starting = new Map(spans.map((span) => [span.first, span]));
    const whole = document.createDocumentFragment();
    let span, mark;
    this.words.forEach((word, index) => {
      if (span && index > span.last) span = mark = null;
      (mark ?? whole).append(this.gaps[index]);
      if (starting.has(index)) {
        span = starting.get(index);
        const look = isDoubtful(span) ? " suggested doubtful" : isSuggested(span) ? " suggested" : "";
        mark = whole.appendChild(make("mark", { class: `span ${span.label}${look}`, "data-label": span.label }));
        mark.classList.toggle("narrow", span.first === span.last && word.textContent.length < span.label.length);
        word.prepend(make("small", { class: "code", "data-code": span.label }));
      }
      (mark ?? whole).append(word);
    });
    this.element.replaceChildren(whole);
  }

  /** Give the class `name` to these ranges alone. */
  paint(name, ranges) {
    for (const part of this.painted.get(name) ?? []) part.classList.remove(name);
    const parts = ranges.flatMap(({ first, last }) =>
      this.words.slice(first, last + 1).concat(this.gaps.slice(first + 1, last + 1)),
    );
    for (const part of parts) part.classList.add(name);
    this.painted.set(name, parts);
  }

  reveal({ first, last }) {
    for (const index of [last, first]) this.words[index].scrollIntoView({ block: "nearest" });
  }

  /** Return the word on the line above (-1) or below (1) that is nearest to this one. */
  across(index, direction) {
    const from = this.words[index].getBoundingClientRect();
    let best, line;
    for (let at = index + direction; this.words[at]; at += direction) {
      const box = this.words[at].getBoundingClientRect();
      if (Math.abs(box.top - from.top) < from.height / 2 || !this.passage.isWord(at)) continue;
      line ??= box.top;
      if (Math.abs(box.top - line) > from.height / 2) break;
      const distance = Math.abs(box.left - from.left);
      if (!best || distance < best.distance) best = { at, distance };
    }
    return best?.at;
  }
}
