"""How much of forum-dev's gold a simulated curator has confirmed after some keys in the Check queue.

python -m benchmarks.check_queue keys      the share of the gold that is confirmed
python -m benchmarks.check_queue latency   the time from a key to the next item on screen, in Chromium

She presses one key for each item: it confirms the item, confirms it as another kind or for another of the post's
drugs, or rejects it. One more key takes her below the counting threshold. She types nothing, and adds no statement.
"""

import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from statistics import median
from typing import Any

import requests

from benchmarks.harness import DATA, Site, corpus, print_table, scratch_site
from medlabel.statistics.scores import Score
from medlabel.statistics.statement_scores import is_borne_out, score_statements
from medlabel.text.statements import KINDS, Statement

KEYS = (100, 300, 600)
DRUG_KEYS = 3  # the page offers this many other drugs at a key each

Json = dict[str, Any]


def one_key_away(item: Json) -> Iterator[Statement]:
    seen = Statement(**item["statement"])
    yield seen
    yield from (replace(seen, kind=kind) for kind in KINDS)
    for each in [each for each in item["drugs"] if each["counted_as"] != item["counted_as"]][:DRUG_KEYS]:
        yield replace(seen, drug=each["drug"], drug_start=each["drug_start"], drug_end=each["drug_end"])


def decisions(client: requests.Session, api: str, gold: dict[str, list[Statement]]) -> Iterator[tuple[str, Any]]:
    """Yield, for each key, the post and the statement that it confirmed, if any."""
    for below in (False, True):
        while items := client.post(f"{api}/checks/next/?source=dev", json={"below": below}).json()["items"]:
            [item] = items
            wanted = gold[item["post_key"]]
            right = next((s for s in one_key_away(item) if s.drug and is_borne_out(item["text"], s, wanted)), None)
            body = {"post": item["post"], "seen": item["statement"], "right": right and asdict(right)}
            client.post(f"{api}/checks/", json=body).raise_for_status()
            yield item["post_key"], right and replace(right, confidence=1.0)
        yield "", None


def measured(site: Site, posts: Sequence[Json]) -> list[str]:
    gold = {post["id"]: [Statement(**each) for each in post["statements"]] for post in posts}
    confirmed: dict[str, list[Statement]] = defaultdict(list)

    def score() -> Score:
        sides = ([side[post["id"]] for post in posts] for side in (gold, confirmed))
        return score_statements([post["text"] for post in posts], *sides).overall()

    site.run("findings", "p")
    client, cells = site.client("curator", "p"), []
    with site.serving("--no-worker") as address:
        made = islice(decisions(client, f"{address}/api/projects/p", gold), max(KEYS))
        for pressed, (key, right) in enumerate(made, 1):
            confirmed[key] += [right] if right else []
            if pressed in KEYS:
                cells.append(f"{score().recall:.0%}")
    return [*cells, *[f"{score().recall:.0%}"] * (len(KEYS) - len(cells))]  # the queue may run out first


def keys() -> None:
    posts, rows = corpus("forum-dev"), []
    for name, labelled in {"with no labels": False, "trained on forum-train": True}.items():
        with scratch_site() as site:
            site.run(
                "import",
                "p",
                site.file("dev", ({"id": p["id"], "text": p["text"], "source": "dev"} for p in posts)),
                "--no-mask",
            )
            if labelled:
                site.run("import", "p", DATA / "forum-train.jsonl", "--no-mask")
                site.run("train", "p")
            rows.append([name, *measured(site, posts)])
    print(f"The share of the {sum(len(post['statements']) for post in posts)} gold statements that is confirmed\n")
    print_table(["reader", *(f"{count} keys" for count in KEYS)], rows)


# From the key's own time to the end of the first frame that shows another item.
_TIMER = """
window.times = [];
addEventListener("keydown", (event) => {
  const shown = () => document.querySelector("#item").hidden ? before : document.querySelector("#item").textContent;
  const before = document.querySelector("#item").textContent;
  const look = () => shown() === before ? requestAnimationFrame(look)
    : setTimeout(() => times.push(performance.now() - event.timeStamp));
  requestAnimationFrame(look);
}, true);
"""


def latency() -> None:
    from playwright.sync_api import sync_playwright

    with scratch_site() as site:
        site.run("import", "p", site.file("posts", corpus("pool")[:100]))
        site.run("findings", "p")
        with site.serving("--no-worker") as address, sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            cookies = site.browser(address, "curator", "p").cookies
            page.context.add_cookies([{"name": each.name, "value": each.value, "url": address} for each in cookies])
            page.add_init_script(_TIMER)
            page.goto(f"{address}/projects/p/check/")
            page.wait_for_selector("#claim mark")
            for _ in range(60):
                page.wait_for_timeout(400)
                page.keyboard.press("a")
            times = sorted(page.evaluate("times"))
    print_table(["keys", "median, ms", "slowest, ms"], [[len(times), round(median(times)), round(times[-1])]])


if __name__ == "__main__":
    parts = {"keys": keys, "latency": latency}
    for name in sys.argv[1:] or parts:
        parts[name]()
