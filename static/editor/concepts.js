import { button, byId, make } from "./dom.js";
import { TWINS } from "./labels.js";
import { call } from "./server.js";

const PAUSE = 150;

/** Shows the concept of a symptom, a side effect or a statement's effect, and searches for another. Only a chosen concept is saved. */
export class Concepts {
  #timer;
  #asked = 0;

  constructor(url) {
    this.url = url;
    this.name = make("span", {}, "Concept");
    this.button = button(this.name, "/", () => this.open(), { class: "editor-concept" });
    byId("concept-search").addEventListener("input", () => this.#search());
    byId("concept-form").addEventListener("submit", (event) => this.#chooseFirst(event));
    byId("concept-clear").addEventListener("click", () => this.#choose(""));
    byId("concept-dialog").addEventListener("keydown", (event) => this.#move(event));
  }

  follow(editor) {
    this.editor = editor;
    const statement = editor.statements?.selected;
    const span = editor.span?.label in TWINS ? editor.passage.inOffsets(editor.span) : null;
    const target = statement && !statement.overall ? statement : span;
    const query = target && { phrase: editor.passage.slice(target.start, target.end), code: target.code ?? "" };
    if (JSON.stringify(query) === JSON.stringify(this.query)) return;
    this.query = query;
    this.button.hidden = !query;
    this.name.textContent = "Concept";
    clearTimeout(this.#timer);
    if (query) this.#timer = setTimeout(() => this.#name(query), PAUSE);
  }

  async #name(query) {
    const answer = await call("POST", this.url, query).catch(() => null);
    if (answer && query === this.query) this.name.textContent = answer.current ? `Concept: ${answer.current.name}` : "No concept";
  }

  open() {
    if (!this.query) return this.editor.say("Select a symptom, a side effect or a statement about one first.");
    byId("concept-phrase").textContent = this.query.phrase;
    byId("concept-clear").hidden = !this.query.code;
    byId("concept-found").replaceChildren();
    byId("concept-search").value = this.query.phrase.slice(0, 200);
    byId("concept-dialog").showModal();
    byId("concept-search").select();
    this.#search();
  }

  #search() {
    const asked = ++this.#asked;
    const item = ({ code, name }) =>
      make("li", {}, button(name, "", () => this.#choose(code, name), { class: "link" }), " ", make("code", { class: "muted" }, code));
    const note = (text) => [make("li", { class: "muted" }, text)];
    this.searching = call("POST", this.url, { ...this.query, search: byId("concept-search").value })
      .then(({ found }) => (found.length ? found.map(item) : note("No concept matches. Try fewer words.")), (refusal) => note(refusal.message))
      .then((items) => asked === this.#asked && byId("concept-found").replaceChildren(...items));
  }

  async #chooseFirst(event) {
    event.preventDefault();
    await this.searching;
    byId("concept-found").querySelector("button")?.click();
  }

  #move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [byId("concept-search"), ...byId("concept-found").querySelectorAll("button")];
    stops[stops.indexOf(document.activeElement) + step]?.focus();
  }

  #choose(code, name = "") {
    byId("concept-dialog").close();
    if (this.editor.statements?.selected) this.editor.statements.update({ code, name });
    else this.editor.confirm(code);
  }
}
