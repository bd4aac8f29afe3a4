import { make } from "./dom.js";

const isCapital = (key) => key !== key.toLowerCase();

/** The classes, each with its key, and the definition and examples of the one that matters now. */
export class Palette {
  constructor(classes, choose) {
    this.classes = new Map(classes.map((entry) => [entry.code, entry]));
    this.buttons = new Map(classes.map((entry) => [entry.code, this.#button(entry, choose)]));
    this.definition = make("p", { class: "editor-definition small" });
    const list = make("div", { class: "editor-classes", role: "group", "aria-label": "Classes" }, ...this.buttons.values());
    this.element = make("div", { class: "editor-palette" }, list, this.definition);
  }

  #button({ code, name, key }, choose) {
    const explain = () => this.#explain(code);
    const restore = () => this.#explain(this.current);
    return make(
      "button",
      { type: "button", title: name, click: () => choose(code), mouseenter: explain, focus: explain, mouseleave: restore, blur: restore },
      make("kbd", key ? {} : { class: "none" }, isCapital(key) ? `⇧${key}` : key),
      make("span", { class: `chip ${code}` }, code),
      make("span", { class: "name" }, name),
    );
  }

  /** Return the class of a key press, as `keyName` names it. */
  byKey(name) {
    return [...this.classes.values()].find(({ key }) => name === (isCapital(key) ? `Shift+${key.toLowerCase()}` : key))?.code;
  }

  show(hand, current) {
    for (const [code, button] of this.buttons) button.setAttribute("aria-pressed", code === hand);
    this.current = current ?? hand;
    this.#explain(this.current);
  }

  #explain(code) {
    const entry = this.classes.get(code);
    if (!entry) return this.definition.replaceChildren("Choose a class, then click or drag over words to mark them.");
    const examples = make("i", { class: "muted" }, entry.examples.join(", "));
    this.definition.replaceChildren(make("strong", {}, entry.name), entry.definition ? `: ${entry.definition} ` : "", examples);
  }
}
