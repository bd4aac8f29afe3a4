const TIMEOUT = 30_000;

let annotator = "";

/** Name the page's user in every request. The server refuses it if someone else has signed in since. */
export function speakFor(user) {
  annotator = encodeURIComponent(user);
}

const wordsOf = (error) => (typeof error === "string" ? error : Object.values(error ?? {}).map(wordsOf).join(" "));

/** A request that failed. Its status is 0 if no answer came. */
export class Refusal extends Error {
  constructor(status, body) {
    super(status ? (body ? wordsOf(body.detail ?? body) : `Error ${status}.`) : "The server does not answer.");
    Object.assign(this, { status, body });
  }

  /** Whether signing in again may help. It does not with a role that is too low, and waiting would hold up later saves. */
  get signedOut() {
    const stranger = !this.body || this.body.sign_in || this.message.startsWith("CSRF");
    return this.status === 401 || (this.status === 403 && Boolean(stranger));
  }

  /** What to tell someone whose page does not try again by itself. */
  get advice() {
    return this.signedOut ? "Reload the page, and sign in again if it asks." : this.message;
  }

  /** Whether the same request may work later. */
  get passing() {
    return !this.status || this.signedOut || this.status >= 500 || this.status === 408 || this.status === 429;
  }
}

/** Return the answer's JSON, or null for 204. */
export async function call(method, url, body, options = {}) {
  // Read each time, since signing in again in another tab changes it.
  const token = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
  const headers = { "Content-Type": "application/json", "X-CSRFToken": token, "X-Annotator": annotator };
  const request = { method, headers, body: JSON.stringify(body), redirect: "error", signal: AbortSignal.timeout(TIMEOUT) };
  const answer = await fetch(url, { ...request, ...options }).catch(() => null);
  if (!answer) throw new Refusal(0);
  if (answer.status === 204) return null;
  const json = await answer.json().catch(() => null);
  if (answer.ok && json) return json;
  throw new Refusal(answer.ok ? 0 : answer.status, json); // a proxy's own page is no answer, even with a 200
}
