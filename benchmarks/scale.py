"""150,000 posts, 10,000 of them labelled: every command, page and API call, and fifty annotators during a run.

    python -m benchmarks.scale FOLDER build|drawn|commands|pages|crowd
    python -m benchmarks.scale FOLDER restore BACKUP

FOLDER is the data folder, which the steps share. For PostgreSQL and Redis, set DATABASE_URL and CELERY_BROKER_URL,
and `restore` the backup that `commands` leaves in the SQLite run's folder.

Training and reading make `build` slow. `drawn` stands in for it before `pages` and `crowd`, on SQLite: its 150,000
posts have findings drawn at random, the 10,000 labelled ones come on top, and it has no model.
"""

import html
import random
import re
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

import requests

from benchmarks.harness import DATA, Site, corpus, print_table, repeated, timed

POSTS, LABELLED, TWICE = 150_000, 10_000, 1_000
ANNOTATORS, SECONDS_A_POST, CROWD_SECONDS = 50, 10, 60
SEARCHES = ["q=nausea", "q=the", "q=notaword", "page=5000", "label=SD", "order=mistakes", "order=side_effect"]
SEARCHES += [f"state={state}" for state in ("open", "gold", "disputed", "duplicate")]
# Whole files are timed as commands; they take as long as they are large.
WHOLE_FILES = re.compile(r"export|/file/|\.csv|\.medlabel|logout|download")


def commands(site: Site, *lines: list[Any]) -> None:
    rows = []
    for line in lines:
        finished = site.run(*line)
        words = " ".join(word.name if isinstance(word, Path) else str(word) for word in line)
        rows.append([f"`{words}`", finished.seconds, finished.cpu_seconds, round(finished.peak_mb)])
        print(*rows[-1], file=sys.stderr)
    print_table(["Command", "Seconds", "CPU seconds", "Peak MB"], rows)


def labelled_file(site: Site) -> Path:
    gold = [post for name in ("psytar-train", "webmd-train") for post in corpus(name) if post["text"].strip()]
    labelled = [
        {key: post[key] for key in ("id", "text", "label", "drug")} | {"annotator": f"annotator-{number % 5}"}
        for number, post in enumerate(repeated(gold, LABELLED))
    ]
    second = [
        {**post, "annotator": "second", "label": post["label"][n % 2 :]} for n, post in enumerate(labelled[:TWICE])
    ]
    return site.file("10,000-labelled", labelled + second)


def build(site: Site) -> None:
    pool = [
        {**post, "date": f"{2015 + number % 10}-{1 + number % 12:02}-15", "author": str(number % 40_000)}
        for number, post in enumerate(repeated(corpus("pool"), POSTS - LABELLED + 1000))
    ]
    commands(
        site,
        ["import", "p", labelled_file(site)],
        ["import", "p", site.file("139,000-posts", pool[:-2000])],
        ["import", "p", site.file("1,000-more", pool[-2000:-1000])],
        ["train", "p"],
        ["findings", "p", "--json"],
    )


def drawn(site: Site) -> None:
    site.run("shell", "--command", f"from benchmarks.findings_rows import fill; fill({POSTS})")
    commands(site, ["import", "p", labelled_file(site)])


def other_commands(site: Site) -> None:
    backup = site.home / "backup.zip"
    backup.unlink(missing_ok=True)
    exports = [["export", "p", "--format", name, "-o", site.home / f"out.{name}"] for name in ("csv", "conll", "jsonl")]
    commands(
        site,
        *exports,
        ["export", "p", "--format", "csv", "--labels", "model", "-o", site.home / "out.csv"],
        ["agreement", "p", "--json"],
        ["review", "p", "--json"],
        ["tag", "p", DATA / "psytar-dev.jsonl"],
        ["code", "p", DATA / "askapatient-concepts-dev.jsonl"],
        ["experiment", "p", "--folds", 1, "--rounds", 1, "--training-shares", 10, "--dictionary-shares", 100],
        ["user", "manager", "--project", "p", "--role", "manager", "--token"],
        ["backup", backup],
    )


def restore(site: Site, backup: str) -> None:
    commands(site, ["restore", Path(backup)])


def shape(url: str) -> tuple:
    """Two addresses with the same shape open the same page."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", parts.path), *sorted(name for name, _ in parse_qsl(parts.query))


def crawl(session: requests.Session, root: str) -> Iterator[tuple[str, float, float]]:
    """Open each page and chart that a link leads to, twice, and yield its address and both times."""
    waiting = [f"{root}/", *(f"{root}/projects/p/posts/?{query}" for query in SEARCHES)]
    seen = set(map(shape, waiting))
    for url in waiting:
        (first, answer), (second, _) = (timed(lambda url=url: session.get(url)) for _ in range(2))  # type: ignore[misc]
        answer.raise_for_status()
        yield url.removeprefix(root), first, second
        for link in re.findall(r'(?:href|src|hx-get)="([/?][^"#]*)', answer.text):
            link = urljoin(url, html.unescape(link))
            if (
                shape(link) not in seen
                and "/static/" not in link
                and not (WHOLE_FILES.search(link) and link[-1] != "/")
            ):
                seen.add(shape(link))
                waiting += [] if link.endswith("/file/") else [link]


def api_calls(session: requests.Session, root: str) -> Iterator[tuple[str, float, float]]:
    """Make each GET call of the schema twice. An id comes from the first row of the list above it."""
    paths = session.get(f"{root}/api/schema/", params={"format": "json"}).json()["paths"]
    for path in sorted(path for path in paths if "get" in paths[path] and not WHOLE_FILES.search(path)):
        url = root + path.replace("{slug}", "p")
        listing, found, _ = url.partition("{id}")
        if found:
            rows = session.get(listing).json().get("results") if listing.endswith("s/") else None
            url = url.replace(found, str(rows[0]["id"])) if rows else url
        if "{" not in url:
            needed = [each["name"] for each in paths[path]["get"].get("parameters", []) if each["in"] == "query"]
            query = {"drug": "sertraline"} if "drug" in needed and not url.endswith("/findings/") else {}
            (first, _), (second, _) = (timed(lambda url=url, q=query: session.get(url, params=q)) for _ in range(2))  # type: ignore[misc]
            yield url.removeprefix(root), first, second


def pages(site: Site) -> None:
    with site.serving("--no-worker") as root:
        browser, api = site.browser(root, "manager", "p"), site.client("manager", "p")
        for title, times in (("Page", list(crawl(browser, root))), ("API call", list(api_calls(api, root)))):
            times.sort(key=lambda row: -row[1])
            median = statistics.median(row[2] for row in times)
            print(f"{len(times)} addresses; the median takes {median * 1000:.0f} ms. The slowest:\n")
            rows = [[f"`{url[:90]}`", round(first * 1000), round(second * 1000)] for url, first, second in times[:14]]
            print_table([title, "First time, ms", "Again, ms"], rows)


def crowd(site: Site) -> None:
    """Each annotator saves a draft, finishes the post and takes the next, about every ten seconds."""
    with ThreadPoolExecutor(2) as pool:
        team = list(pool.map(lambda n: site.client(f"crowd-{n}", "p", "annotator"), range(ANNOTATORS)))
    manager, times, failures = site.client("manager", "p"), [], []
    with site.serving() as root:
        api = f"{root}/api/projects/p"

        def call(session: requests.Session, method: str, path: str, body: Any = None) -> Any:
            seconds, answer = timed(lambda: session.request(method, api + path, json=body))
            times.append(seconds * 1000)
            failures.extend([] if answer.ok else [answer.status_code])
            return answer.json()

        def label(number: int) -> None:
            session, pace = team[number], random.Random(number)
            time.sleep(pace.uniform(0, SECONDS_A_POST))
            while time.monotonic() < end:
                post = call(session, "POST", "/next/")
                version = post["version"]
                for status in ("draft", "done"):
                    time.sleep(pace.uniform(0.25, 0.75) * SECONDS_A_POST)
                    body = {"version": version, "status": status, "spans": post["spans"]}
                    version = call(session, "PUT", f"/posts/{post['id']}/annotation/", body).get("version")

        run = manager.post(f"{api}/runs/", json={}).json()["id"]
        end = time.monotonic() + CROWD_SECONDS
        with ThreadPoolExecutor(ANNOTATORS) as pool:
            list(pool.map(label, range(ANNOTATORS)))
        status = manager.post(f"{api}/jobs/{run}/cancel/").json()["status"]
    cuts = statistics.quantiles(times, n=100)
    print_table(
        ["Annotators", "Requests", "Median, ms", "p95, ms", "Slowest, ms", "Errors", "The run at the end"],
        [[ANNOTATORS, len(times), round(cuts[49]), round(cuts[94]), round(max(times)), len(failures), status]],
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    steps: dict[str, Any] = {
        "build": build,
        "drawn": drawn,
        "commands": other_commands,
        "pages": pages,
        "crowd": crowd,
        "restore": restore,
    }
    steps[sys.argv[2]](Site(folder), *sys.argv[3:])
