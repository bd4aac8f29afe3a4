import { button, byId, make } from "./dom.js";
import { TWINS } from "./labels.js";
import { call } from "./server.js";

const PAUSE = 150;

/** Shows the concept of a symptom or side effect, and searches for another. Only a chosen concept is saved. */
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
    const span = editor.span?.label in TWINS ? editor.span : null;
    const query = span && { phrase: editor.passage.textOf(span), code: span.code };
    if (JSON.stringify(query) === JSON.stringify(this.query)) return;
    this.query = query;
    this.button.hidden = !span;
    this.name.textContent = "Concept";
    clearTimeout(this.#timer);
    if (span) this.#timer = setTimeout(() => this.#name(query), PAUSE);
  }

  async #name(query) {
    const answer = await call("POST", this.url, query).catch(() => null);
    if (answer && query === this.query) this.name.textContent = answer.current ? `Concept: ${answer.current.name}` : "No concept";
  }

  open() {
    if (!this.query) return this.editor.say("Select a symptom or a side effect first.");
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
      make("li", {}, button(name, "", () => this.#choose(code), { class: "link" }), " ", make("code", { class: "muted" }, code));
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

  #choose(code) {
    byId("concept-dialog").close();
    this.editor.confirm(code);
  }
}
