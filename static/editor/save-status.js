import { button, byId, make } from "./dom.js";

/** Says whether the work is saved, and asks what to do with a save that was refused. */
export class SaveStatus {
  #shown = "";

  constructor(setup, resolve) {
    Object.assign(this, { setup, resolve });
  }

  show(outbox) {
    const entries = outbox.entries();
    const refused = [...new Map(entries.filter((entry) => entry.problem).map((entry) => [entry.body.sitting, entry])).values()];
    const trouble = entries.length > refused.length && outbox.trouble;
    const failing = Boolean(trouble || refused.length);
    const badge = byId("saved");
    const text = failing ? "Not saved" : entries.length ? "Saving…" : "Saved";
    if (badge.textContent !== text) badge.textContent = text;
    badge.className = `badge ${failing ? "bad" : entries.length ? "" : "good"}`;
    // Drawing the same alerts again would read them aloud again, and take the focus from their buttons.
    const state = JSON.stringify([trouble && trouble.message, outbox.atRisk, refused.map((entry) => entry.body.sitting)]);
    if (state === this.#shown) return;
    this.#shown = state;
    const alerts = [...(trouble ? [this.#waiting(trouble, outbox.atRisk)] : []), ...refused.map((entry) => this.#refused(entry))];
    byId("alerts").replaceChildren(...alerts);
  }

  #waiting(trouble, atRisk) {
    const kept = atRisk ? "Keep this page open: your work" : "Your work is kept in this browser, and";
    if (!trouble.signedOut) return alert(`${trouble.message} ${kept} will be sent when the server is back.`);
    const why = trouble.status === 401 ? "You are signed out." : trouble.message;
    return alert(`${why} ${kept} will be sent once you are signed in as ${this.setup.user}.`, signInLink(this.setup));
  }

  #refused(entry) {
    const { conflict, message } = entry.problem;
    const history = make("a", { href: `${this.setup.pages}${entry.post.id}/history/`, target: "_blank" }, "Compare in its history");
    return alert(
      conflict
        ? `Post ${entry.post.key} was saved elsewhere since you opened it. Both versions are kept.`
        : `Post ${entry.post.key} could not be saved. ${message}`,
      button(conflict ? "Use mine" : "Try again", "", () => this.resolve(entry, true)),
      button(conflict ? "Use the other" : "Discard my changes", "", () => this.resolve(entry, false)),
      conflict ? history : "",
    );
  }
}

export function signInLink(setup) {
  return make("a", { href: setup.login, target: "_blank" }, "Sign in in a new tab");
}

function alert(message, ...actions) {
  return make("div", { class: "notice error row", role: "alert" }, make("span", {}, message), ...actions);
}
