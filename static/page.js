// What every page does: a gesture that is repeated sends nothing more, and a page says when it has lost the server.

const RESEND_AFTER_MS = 3000; // a form whose answer is a download stays on the page, and must work again

document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[hx-post], form[method=post] button:not([type=button])")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

const sent = new WeakMap();
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.matches(".htmx-request") || performance.now() < sent.get(form)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);
document.addEventListener("submit", (event) => {
  if (!event.defaultPrevented && event.target.matches("[method=post]")) {
    sent.set(event.target, performance.now() + RESEND_AFTER_MS);
  }
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const lost = [0, 502, 503, 504].includes(detail.xhr.status);
  document.querySelector("#server-lost").hidden = !lost;
});
