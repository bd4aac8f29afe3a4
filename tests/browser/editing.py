"""The labelling page, as a person works it."""

import json

from playwright.sync_api import expect


class Editor:
    def __init__(self, page, slug):
        self.page, self.slug = page, slug
        self.text = page.locator(".editor-text")

    def open(self, path=""):
        self.page.goto(f"/projects/{self.slug}/label/{path}")
        expect(self.text).to_be_visible()
        return self

    def word(self, text, number=0):
        return self.text.locator(f"[data-token]:text-is({json.dumps(text, ensure_ascii=False)})").nth(number)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def drag(self, first, last):
        start, end = first.bounding_box(), last.bounding_box()
        self.page.mouse.move(start["x"] + 1, start["y"] + start["height"] / 2)
        self.page.mouse.down()
        self.page.mouse.move(start["x"] + 8, start["y"] + start["height"] / 2)
        self.page.mouse.move(end["x"] + end["width"] / 2, end["y"] + end["height"] / 2)
        self.page.mouse.up()

    def marks(self):
        """Return each span's words and class, with "?" after a suggestion's."""
        script = "marks => marks.map(m => m.textContent + ' ' + m.dataset.label + (m.matches('.suggested') ? '?' : ''))"
        return self.text.locator("mark").evaluate_all(script)

    def saved(self):
        expect(self.page.locator("#saved")).to_have_text("Saved")

    def statements(self):
        """Return each statement's line, with "?" after a suggestion's."""
        script = "rows => rows.map(r => r.firstChild.textContent + (r.matches('.suggested') ? '?' : ''))"
        return self.page.locator(".statement").evaluate_all(script)

    def decide(self, key):
        """Press a key that finishes or skips the post, once a person could have seen it."""
        self.page.wait_for_timeout(320)
        self.press(key)

    def finish(self):
        """Press Enter, and wait until the server has the post and the page has moved on."""
        self.decide("Enter")
        self.saved()
        expect(self.text.or_(self.page.locator("#finished")).locator("visible=true")).to_have_count(1)

    def gold(self):
        """Return each finished post's spans by its text, as the export gives them."""
        lines = self.page.request.get(f"/api/projects/{self.slug}/export/?format=jsonl").text().split("\n")
        return {row["text"]: row["label"] for row in map(json.loads, filter(None, lines)) if "label" in row}
