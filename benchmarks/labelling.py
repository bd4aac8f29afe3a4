"""Labelling speed and page weight, beside doccano and Label Studio in the same run.

    python -m benchmarks.labelling [--tools medlabel doccano "Label Studio"] [--rounds N] [--seconds N] [--posts N]

Each tool holds psytar-train, webmd-train and pool. medlabel has a model's suggestions and goes on retraining.
`--posts 150000` repeats the posts up to that many, and suits `--tools medlabel`.
Labelling starts with the server, while the first findings take all spare processor time; `--settled` waits for those.
"""

import argparse
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import requests
from playwright.sync_api import Page, sync_playwright

from benchmarks import peers
from benchmarks.harness import corpus, print_table, repeated, scratch_site

TOOLS = ("medlabel", *peers.NAMES)
LABELS = ["D", "SD", "SYM"]
COLUMNS = ("save + next, median ms", "10 clients, p95 ms", "errors", "key to next post, ms", "page, KB")
ONE, TEN, ERRORS, KEY, WEIGHT = COLUMNS
BUSY = """SELECT COUNT(*) FROM annotate_job
WHERE status = 'running' OR (status = 'queued' AND (due IS NULL OR due < datetime('now', '+5 seconds')))"""
PRESSES, PAUSE_MS = 15, 600
# From a key's own timestamp until the frame that shows another text has been drawn.
STOPWATCH = """selector => {
  const text = () => document.querySelector(selector)?.textContent;
  const before = text();
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  window.shown = new Promise((resolve) => {
    const look = () => text() && text() !== before
      ? setTimeout(() => resolve(performance.now() - pressed))
      : requestAnimationFrame(look);
    requestAnimationFrame(look);
    setTimeout(() => resolve(null), 30000);
  });
}"""


@dataclass(frozen=True)
class Running:
    tool: Any  # has `show` and `save_and_next`, as the peers' driver expects
    team: list[requests.Session]
    browser: requests.Session  # signed in
    page: str
    text: str  # the selector of the post's text
    key: str  # shows the next post


@dataclass(frozen=True)
class Medlabel:
    api: str

    def show(self, client: requests.Session, offset: int) -> dict[str, Any]:
        answer = client.post(f"{self.api}/next/")
        answer.raise_for_status()
        return answer.json()

    def save_and_next(self, client: requests.Session, post: dict[str, Any], spans: list[Any]) -> dict[str, Any]:
        marked = [{"start": start, "end": end, "label": label} for start, end, label in spans]
        body = {"version": post["version"], "status": "done", "spans": marked, "statements": post["statements"]}
        client.put(f"{self.api}/posts/{post['id']}/annotation/", json=body).raise_for_status()
        return self.show(client, 0)


@contextmanager
def medlabel(posts: list[dict[str, Any]], settled: bool) -> Iterator[Running]:
    with scratch_site() as site:
        site.run("import", "p", site.file("posts", posts))
        team = [site.client(f"user{number}", "p", "annotator") for number in range(10)]
        site.run("train", "p", "--quick")
        with site.serving() as url:
            while settled and site.query(BUSY):
                time.sleep(1)
            browser, page = site.browser(url, "reader", "p", "annotator"), f"{url}/projects/p/label/"
            yield Running(Medlabel(f"{url}/api/projects/p"), team, browser, page, ".editor-text", "Enter")


@contextmanager
def peer(name: str, posts: list[dict[str, Any]]) -> Iterator[Running]:
    with peers.running(name) as (tool, admin):
        tool.project(admin, LABELS)
        tool.upload(admin, *tool.encode([{"label": [], **post} for post in posts]))
        team = [tool.annotator(admin, number) for number in range(1, 11)]
        project = f"{tool.base}/projects/{tool.id}"
        if name == "doccano":  # its key only turns the page; ticking the post as done is a further action
            page = f"{project}/sequence-labeling?page={len(posts) - PRESSES - 1}"
            yield Running(tool, team, admin, page, "svg[direction]", "ArrowRight")
        else:
            page = f"{project}/data?tab={tool.view}&labeling=1"
            yield Running(tool, team, admin, page, "div[class*=htx-richtext]", "Control+Enter")


def in_browser(running: Running) -> Iterator[tuple[str, float]]:
    """Yield the kilobytes that an empty cache has to fetch, then the median milliseconds from key to next post."""
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[offline])
        context = browser.new_context()
        context.set_default_timeout(30_000)
        site = {"domain": "127.0.0.1", "path": "/"}
        context.add_cookies([{"name": own.name, "value": own.value, **site} for own in running.browser.cookies])
        page, fetched = context.new_page(), []
        page.on("requestfinished", lambda request: fetched.append(request))
        page.goto(running.page)
        page.wait_for_selector(running.text)
        page.wait_for_timeout(2000)
        sizes = [request.sizes() for request in list(fetched)]
        yield WEIGHT, sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes) / 1000
        yield KEY, statistics.median([press(page, running) for _ in range(PRESSES)])


def press(page: Page, running: Running) -> float:
    page.evaluate(STOPWATCH, running.text)
    page.keyboard.press(running.key)
    milliseconds = page.evaluate("window.shown")
    if milliseconds is None:
        raise RuntimeError(f"{running.key} showed no other post at {running.page}.")
    page.wait_for_timeout(PAUSE_MS)
    return milliseconds


@contextmanager
def or_not_measured(what: str) -> Iterator[None]:
    """A step that fails costs its own figures, and no others."""
    try:
        yield
    except Exception as error:
        print(f"Not measured: {what} failed with {type(error).__name__}: {error}\n", flush=True)


def measure(name: str, posts: list[dict[str, Any]], rounds: int, seconds: int, settled: bool) -> list[Any]:
    labelled = sum(bool(post.get("label")) for post in posts)
    figures: dict[str, Any] = {}
    with or_not_measured(name), medlabel(posts, settled) if name == "medlabel" else peer(name, posts) as running:
        with or_not_measured(f"{name} in Chromium"):
            for column, figure in in_browser(running):
                figures[column] = round(figure)
        one = peers.driver.label_posts(running.tool, running.team[:1], LABELS, labelled, rounds, seconds)
        ten = peers.driver.label_posts(running.tool, running.team, LABELS, labelled + rounds + 1, rounds, seconds)
        errors = sum([*one["failed"].values(), *ten["failed"].values()])
        figures |= {ONE: one["median_ms"], TEN: ten["p95_ms"], ERRORS: errors}
    print(name, figures, file=sys.stderr)
    return [name, *("not measured" if figures.get(column) is None else figures[column] for column in COLUMNS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--rounds", type=int, default=40, help="the most posts that each client labels")
    parser.add_argument("--seconds", type=int, default=15, help="the most seconds for each labelling run")
    parser.add_argument("--posts", type=int)
    parser.add_argument("--settled", action="store_true")
    options = parser.parse_args()
    posts = [post for name in ("psytar-train", "webmd-train", "pool") for post in corpus(name) if post["text"].strip()]
    posts = sorted(repeated(posts, options.posts or len(posts)), key=lambda post: not post.get("label"))
    rows = [measure(name, posts, options.rounds, options.seconds, options.settled) for name in options.tools]
    print_table(["", *COLUMNS], rows)


if __name__ == "__main__":
    main()
