/** Make an element. Children that are strings stay text, whatever markup they hold. */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

export function button(title, key, click, attributes = {}) {
  const hint = key ? [" ", make("kbd", {}, key)] : [];
  return make("button", { type: "button", click, ...attributes }, title, ...hint);
}

export const byId = (id) => document.getElementById(id);
