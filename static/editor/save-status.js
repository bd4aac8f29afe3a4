import { button, byId, make } from "./dom.js";

/** Says whether the work is saved, and asks what to do with a save that was refused. */
export class SaveStatus {
  #shown = "";

  constructor(setup, resolve) {
    Object.assign(this, { setup, resolve });
  }

  /** `unfinished` is true while the post on screen has a change that does not count yet. */
  show(outbox, unfinished) {
    const { trouble, problems, atRisk } = outbox;
    const [waiting, failing] = [outbox.entries().length > 0, Boolean(trouble || problems.size)];
    const badge = byId("saved");
    const text = failing ? "Not saved" : waiting ? "Saving…" : unfinished ? "Draft only" : "Saved";
    if (badge.textContent !== text) badge.textContent = text;
    badge.className = `badge ${failing ? "bad" : waiting || unfinished ? "" : "good"}`;
    // Drawing the same alerts again would read them aloud again, and take the focus from their buttons.
    const state = JSON.stringify([trouble?.message, atRisk, [...problems]]);
    if (state === this.#shown) return;
    this.#shown = state;
    const refused = [...problems].map(([session, problem]) => this.#refused(session, problem));
    byId("alerts").replaceChildren(...(trouble ? [this.#waiting(trouble, atRisk)] : []), ...refused);
  }

  #waiting(trouble, atRisk) {
    const kept = atRisk ? "Keep this page open: your work" : "Your work is kept in this browser, and";
    if (!trouble.signedOut) return alert(`${trouble.message} ${kept} will be sent when the server is back.`);
    const why = trouble.status === 401 ? "You are signed out." : trouble.message;
    return alert(`${why} ${kept} will be sent once you are signed in as ${this.setup.user}.`, signInLink(this.setup));
  }

  #refused(session, { post, message, newer }) {
    const history = make("a", { href: `${this.setup.pages}${post.id}/history/`, target: "_blank" }, "See its history");
    return alert(
      newer ? `Post ${post.key}: ${message} Whichever you use, the other stays in the history.` : `Post ${post.key} could not be saved. ${message}`,
      button(newer ? "Use mine" : "Try again", "", () => this.resolve(session, post.id, true)),
      button(newer ? "Use the other" : "Discard my changes", "", () => this.resolve(session, post.id, false)),
      newer ? history : "",
    );
  }
}

export function signInLink(setup) {
  return make("a", { href: setup.login, target: "_blank" }, "Sign in in a new tab");
}

function alert(message, ...actions) {
  return make("div", { class: "notice error row", role: "alert" }, make("span", {}, message), ...actions);
}
