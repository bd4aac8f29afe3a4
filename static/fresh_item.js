// Keeps one gesture from deciding two items: the editor, Review and the Check queue all show the next item at once.

const SEEN_AFTER = 300; // milliseconds. Nobody reads an item and reacts sooner, and a bounced key comes sooner.
const CLICKS_WITHIN = 500; // what systems allow between the clicks of a double click

export const TOO_SOON = "This has only just appeared, so nothing was decided. Press again once you have read it.";

export class FreshItem {
  #appeared = -Infinity;

  /** Call this when a decision has put another item on screen, or under the keys. */
  appeared() {
    this.#appeared = performance.now();
  }

  /** Call this when the person changes the item or chooses it themselves. They have seen it, and need not wait. */
  seen() {
    this.#appeared = -Infinity;
  }

  /** Whether this key press or click may decide the item. It is timed from the press, however busy the page was. */
  allows(event) {
    const age = event.timeStamp - this.#appeared;
    const clicks = event.type === "click" ? event.detail : 1;
    if (event.repeat || clicks === 2) return false;
    return age >= (clicks > 2 ? CLICKS_WITHIN : SEEN_AFTER);
  }
}
