"""The κ report on a crowd's labels: whether it equals scikit-learn's, and how long it takes to open.

python -m benchmarks.agreement [check] [speed]
"""

import math
import sys
import warnings
from collections import defaultdict
from itertools import combinations
from statistics import fmean, median
from typing import Any

from benchmarks.harness import DATA, Site, corpus, print_table, scratch_site, timed
from medlabel.text.spans import Span
from medlabel.text.tokens import tokenise

CORPUS = "agreement-pico"
Pair = tuple[str, str]


def marked_tokens() -> dict[Pair, tuple[list[bool], list[bool]]]:
    """Read the file itself: for each pair, which tokens of their shared posts each of them marked."""
    posts = defaultdict(list)
    for row in corpus(CORPUS):
        posts[row["id"]].append(row)
    pairs: dict[Pair, tuple[list[bool], list[bool]]] = defaultdict(lambda: ([], []))
    for rows in posts.values():
        tokens = tokenise(rows[0]["text"], [Span(*span) for row in rows for span in row["label"]])
        marks = {
            row["annotator"]: [any(start < to and at < end for start, end, _ in row["label"]) for at, to in tokens]
            for row in rows
        }
        for pair in combinations(sorted(marks), 2):
            for side, name in zip(pairs[pair], pair, strict=True):
                side += marks[name]
    return pairs


def check(site: Site) -> None:
    from sklearn.metrics import cohen_kappa_score

    report = site.run("agreement", "crowd", "--json").json()
    ours = {tuple(pair["annotators"]): pair["kappa"] for pair in report["pairs"]}
    with warnings.catch_warnings(action="ignore"):  # it warns of each undefined κ
        theirs = {pair: float(cohen_kappa_score(*sides)) for pair, sides in marked_tokens().items()}
    defined = {pair: kappa for pair, kappa in theirs.items() if not math.isnan(kappa)}
    if ours.keys() != theirs.keys() or defined.keys() != {pair for pair in ours if ours[pair] is not None}:
        sys.exit("The report and scikit-learn differ on which pairs have a κ.")
    furthest = max(abs(ours[pair] - kappa) for pair, kappa in defined.items())
    print_table(
        ["Pairs", "Undefined", "Mean κ", "scikit-learn's", "Largest difference"],
        [
            [
                len(ours),
                len(ours) - len(defined),
                f"{report['mean']['kappa']:.6f}",
                f"{fmean(defined.values()):.6f}",
                f"{furthest:.1e}",
            ]
        ],
    )
    if furthest > 1e-9:
        sys.exit("The report differs from scikit-learn.")


def speed(site: Site) -> None:
    client = site.client("manager", "crowd")
    rows: list[list[Any]] = []
    with site.serving("--no-worker") as address:
        browser = site.browser(address, "curator", "crowd", "curator")
        api = f"{address}/api/projects/crowd"

        def milliseconds(url: str) -> float:
            seconds, response = timed(
                lambda: (client if url.startswith(api) else browser).get(url, allow_redirects=False)
            )
            if response.status_code != 200:
                sys.exit(f"{url} answered {response.status_code}.")
            return seconds * 1000

        def after_a_save(url: str) -> float:
            post = client.get(f"{api}/posts/1/annotation/").json()
            save = {
                "version": post["version"],
                "status": "done",
                "spans": [] if post["spans"] else [{"start": 0, "end": 1, "label": "SYM"}],
            }
            client.put(f"{api}/posts/1/annotation/", json=save).raise_for_status()
            return milliseconds(url)

        page = f"{address}/projects/crowd/agreement/"
        milliseconds(f"{address}/projects/crowd/")
        rows.append(["Page, the server's first", milliseconds(page)])
        for name, url in (("Page", page), ("API", f"{api}/agreement/")):
            rows.append([f"{name}, after a save", median(after_a_save(url) for _ in range(3))])
            rows.append([f"{name}, labels unchanged", median(milliseconds(url) for _ in range(3))])
    rows.append(["Command, with start-up", site.run("agreement", "crowd", "--json").seconds * 1000])
    print_table(["κ report", "ms"], rows)


if __name__ == "__main__":
    with scratch_site() as scratch:
        scratch.run("import", "crowd", DATA / f"{CORPUS}.jsonl", "--no-mask")  # a masked link has other tokens
        for part in sys.argv[1:] or ["check", "speed"]:
            {"check": check, "speed": speed}[part](scratch)
