// Drawing one item of the Check queue. Offsets count code points, so a text is sliced as an array of them.

import { byId, make } from "../editor/dom.js";

export const { kinds, groups, drugSources, filters } = JSON.parse(byId("check-settings").textContent);
export const DRUG_KEYS = ["q", "w", "e"];

export const wordsOf = (item, { start, end }) => [...item.text].slice(start, end).join("");
export const lineOf = (item, said) => `${said.drug || "no drug"} → ${kinds[said.kind]} → ${wordsOf(item, said)}`;
export const otherDrugs = (item) => item.drugs.filter((each) => each.counted_as !== item.counted_as).slice(0, DRUG_KEYS.length);

/** Show the item. `draft` is its statement with what the curator has set so far. */
export function drawItem(item, draft, postsUrl) {
  const letters = [...item.text];
  const arrow = () => make("span", { class: "arrow" }, " → ");
  byId("item").classList.toggle("below", !item.counted);
  byId("about").replaceChildren(
    make("a", { href: postsUrl.replace(/1(?=\D*$)/, item.post) }, item.post_key),
    make("span", {}, `${Math.round(100 * item.statement.confidence)}% sure`),
    ...(item.serious ? [make("span", { class: "badge bad" }, "serious")] : []),
    ...(item.counted ? [] : [make("span", { class: "badge" }, "below the threshold: not counted")]),
  );
  byId("claim").replaceChildren(
    item.counted_as ? make("mark", { class: "drug" }, item.counted_as) : "no drug linked",
    arrow(),
    make("span", { class: `kind ${draft.kind}` }, kinds[draft.kind]),
    arrow(),
    make("mark", { class: "effect" }, wordsOf(item, draft)),
  );
  const concept = draft.overall ? "Overall" : item.statement.overall ? "" : item.concept;
  const notes = [concept ? `Counted as ${concept}` : "No concept", item.drug_from && `drug ${drugSources[item.drug_from]}`];
  notes.push(draft.who === "other" && "someone else’s experience", draft.stopped && "stopped for it");
  byId("notes").textContent = notes.filter(Boolean).join(" · ");
  byId("parent").hidden = !item.parent;
  byId("parent").replaceChildren(make("span", { class: "muted" }, "In reply to: "), shortened(item.parent));

  const part = (from, to) => marked(letters, from, to, draft);
  const [start, end] = [item.sentence_start, item.sentence_end];
  byId("sentence").replaceChildren(...part(start, end));
  byId("text").replaceChildren(...part(0, start), make("span", { class: "here" }, ...part(start, end)), ...part(end, letters.length));
  byId("others").replaceChildren(...othersOf(item).map((said) => otherLine(item, said)));
  byId("post-drugs").replaceChildren(...item.drugs.map((each) => make("option", { value: each.counted_as })));
  byId("drugs").replaceChildren(
    ...otherDrugs(item).map((each, at) =>
      make("button", { "data-do": "otherDrug", "data-at": at }, each.counted_as, " ", make("kbd", {}, DRUG_KEYS[at])),
    ),
  );
  for (const button of document.querySelectorAll("[data-kind]")) {
    button.ariaCurrent = button.dataset.kind === draft.kind ? "true" : null;
  }
  for (const [name, on] of [["who", draft.who === "other"], ["stopped", draft.stopped], ["overall", draft.overall]]) {
    document.querySelector(`[data-do=${name}]`).ariaPressed = on;
  }
}

function marked(letters, from, to, said) {
  const marks = [[said.start, said.end, "effect"], [said.drug_start, said.drug_end, "drug"]];
  const pieces = [];
  for (const [start, end, role] of marks.filter(([start]) => start !== null).sort((a, b) => a[0] - b[0])) {
    if (start < from || end > to) continue;
    pieces.push(letters.slice(from, start).join(""), make("mark", { class: role }, letters.slice(start, end).join("")));
    from = end;
  }
  return [...pieces, letters.slice(from, to).join("")];
}

/** The post's other statements, with the decisions made since the item was fetched. */
function othersOf(item) {
  const same = (a, b) => a.start === b.start && a.end === b.end && a.kind === b.kind;
  let others = item.others;
  for (const { gone, right } of item.decided ?? []) {
    others = others.filter((said) => !gone.some((each) => same(each.statement, said) && each.counted_as === said.drug));
    if (right) others = [...others, { ...right, confirmed: true }];
  }
  return others.toSorted((a, b) => a.start - b.start);
}

function otherLine(item, said) {
  const state = said.confirmed ? "confirmed" : "unchecked";
  const dial = make("span", { class: `dial dial-${said.confirmed ? 8 : 0}`, role: "img", "aria-label": state, title: state });
  return make("li", {}, dial, lineOf(item, said));
}

const shortened = (text) => (text.length > 400 ? `${[...text].slice(0, 400).join("")}…` : text);
