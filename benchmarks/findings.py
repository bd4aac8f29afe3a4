"""The findings' accuracy and speed.

python -m benchmarks.findings rules        negation on WebMD dev, and improvement on PsyTAR's dev sentences
python -m benchmarks.findings top-ten      each drug's commonest side effects, from a model trained on 100 posts
python -m benchmarks.findings job          the job's time at 15,000 posts
python -m benchmarks.findings long-posts   the job's memory with very long posts
python -m benchmarks.findings pages        each page's time at 150,000 posts, and that of a check and a save

`pages` runs on PostgreSQL too, if DATABASE_URL names an empty database.
"""

import csv
import io
import re
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import requests
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.concepts import psytar_phrases
from benchmarks.harness import DATA, Site, corpus, print_table, scratch_site, timed
from medlabel.text.drugs import drug_of
from medlabel.text.starter import starter_dictionaries

Post = dict[str, Any]


def case_listing(posts: Sequence[Post]) -> list[dict[str, str]]:
    with scratch_site() as site:
        site.run("import", "p", site.file("posts", posts))
        site.run("findings", "p")
        client = site.client("reader", "p")
        with site.serving() as address:
            answer = client.get(f"{address}/api/projects/p/findings/files/cases.csv")
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def negation() -> None:
    rows = []
    for split in ("dev", "train"):
        posts = corpus(f"webmd-{split}")
        counted = {(case["post"], int(case["start"])) for case in case_listing(posts) if case["kind"] == "side_effect"}
        spans = [(post, span) for post in posts for span in post["label"] if span[2] == "SD"]
        tally = Counter((span[:2] in post["negated"], (post["id"], span[0]) in counted) for post, span in spans)
        right = [
            (tally[negated, not negated], tally[negated, True] + tally[negated, False]) for negated in (True, False)
        ]
        rows.append([f"WebMD {split}", *(f"{count / total:.1%} ({count} of {total})" for count, total in right)])
    print_table(["gold spans", "negated, not counted (target 75%)", "others, counted (target 93%)"], rows)


def improvement() -> None:
    marked = {
        row["text"]: row["effective"]
        for row in corpus("psytar-sentences-dev")
        if row["effective"] != row["ineffective"]
    }
    texts, truth = list(marked), list(marked.values())
    ours: Counter[int] = Counter()
    for case in case_listing([{"id": str(number), "text": text} for number, text in enumerate(texts)]):
        ours[int(case["post"])] += {"improved": 1, "worsened": -1, "no_effect": -1}.get(case["kind"], 0)
    lexicon = (DATA / "lexicons" / "subjclueslen1-HLTEMNLP05.tff").read_text()
    mpqa = {
        word: 1 if sign == "positive" else -1
        for word, sign in re.findall(r"word1=(\S+).*priorpolarity=(positive|negative)", lexicon)
    }
    scores = {
        "findings": [ours[number] for number in range(len(texts))],
        "count of our P and N words": [
            sum(1 if span.label == "P" else -1 for span in starter_dictionaries().label(text, ["P", "N"]))
            for text in texts
        ],
        "count of MPQA's words": [
            sum(mpqa.get(word, 0) for word in re.findall(r"\w+", text.lower())) for text in texts
        ],
    }
    rows = []
    for name, values in scores.items():
        calls = [[value > 0 for value in values], [value >= 0 for value in values]]
        figures = [
            f"{accuracy_score(truth, call):.1%} / {100 * f1_score(truth, call, average='macro'):.1f}" for call in calls
        ]
        decided = [(value > 0) == true for value, true in zip(values, truth, strict=True) if value]
        rows.append([name, *figures, f"{statistics.mean(decided):.1%} of {len(decided)}"])
    print(f"Accuracy / macro F1 on {sum(truth)} effective and {len(truth) - sum(truth)} ineffective sentences\n")
    print_table(["", "a tie is not improved", "a tie is improved", "right where it decides"], rows)


def rules() -> None:
    negation()
    improvement()


def gold_counts(posts: Sequence[Post]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for post in posts:
        places = {(start, end) for start, end, label in post["label"] if label == "SD"}
        counts[drug_of(post["drug"])].update(sorted({row[2] for row in post["concepts"] if tuple(row[:2]) in places}))
    return counts


def top_ten() -> None:
    posts = [post for post in corpus("psytar-train") + corpus("psytar-dev") if post["text"].strip()]
    others = [{"id": post["id"], "text": post["text"], "drug": post["drug"], "source": "other"} for post in posts[100:]]
    gold = gold_counts(posts[100:])

    def shared(site: Site) -> list[str]:
        found = site.run("findings", "p", "--json", "--source", "other").json()
        cells = []
        for drug, counts in gold.items():
            ours = [row["code"] for row in found if row["drug"] == drug and row["kind"] == "side_effect"][:10]
            top = dict(counts.most_common(10))
            tied = sum(counts[code] >= min(top.values()) for code in ours)
            cells.append(f"{len(top.keys() & ours)} ({tied})")
        return cells

    with scratch_site() as site:
        site.run("import", "p", site.file("labelled", posts[:100]), site.file("others", others))
        site.run("train", "p")
        rows = [["the codes on the 100 posts", *shared(site)]]
        names = {row["code"]: row["name"] for row in psytar_phrases("train")}
        site.run("vocabulary", "p", site.file("names", ({"code": code, "name": name} for code, name in names.items())))
        rows.append(["those, and the names of PsyTAR's concepts", *shared(site)])
    print("Shared of ten, target 8 (in brackets: counting gold's ties for tenth place)\n")
    print_table(["vocabulary", *gold], rows)


def job() -> None:
    with scratch_site() as site:
        site.run("import", "p", site.file("labelled", corpus("psytar-train")[:100]), DATA / "pool.jsonl")
        runs = {"the first findings": site.run("findings", "p"), "again, with no change": site.run("findings", "p")}
    rows = [[name, run.seconds, run.cpu_seconds, round(run.peak_mb)] for name, run in runs.items()]
    print_table(["15,100 posts", "seconds", "CPU seconds", "peak MB"], rows)


def long_posts() -> None:
    """Peak memory must not follow the size of the project."""
    pool, rows = " ".join(post["text"] for post in corpus("pool")), []
    for count in (40, 400):
        with scratch_site() as site:
            posts = ({"id": str(n), "text": pool[n * 10_000 :][:49_000]} for n in range(count))
            site.run("import", "p", site.file("posts", posts), "--no-mask")
            run = site.run("findings", "p")
        rows.append([f"{count * 0.049:.0f} MB", run.seconds, run.cpu_seconds, round(run.peak_mb)])
    print_table(["posts of 49,000 characters", "seconds", "CPU seconds", "peak MB"], rows)


DRUG = "drug=sertraline"
PAGES = [
    *("findings/", "findings/?since=2023-01-01&source=askapatient", "findings/?organs=1", "findings/?confirmed=1"),
    *(f"findings/drug/?{DRUG}", "findings/drug/?drug=SSRIs", f"findings/drug/?{DRUG}&split=sex&value=male"),
    *("findings/signals/", "findings/signals/?against=sertraline&against=duloxetine", f"findings/signals/?{DRUG}"),
    *("findings/serious/", f"findings/split/?{DRUG}&split=age", "findings/split/?split=sex"),
    *(f"findings/sentences/?{DRUG}&kind=side_effect", f"findings/sentences/?{DRUG}&effect=Nausea&cell=d"),
    *("findings/sentences/?labelled_by=model", "check/list/"),
]


def page_times(browser: requests.Session, address: str) -> list[list[Any]]:
    rows = []
    for page in PAGES:
        get = partial(browser.get, f"{address}/projects/p/{page}", allow_redirects=False)
        times, answers = zip(*(timed(get) for _ in range(4)), strict=True)
        assert {answer.status_code for answer in answers} == {200}, page
        rows.append([f"`{page}`", round(1000 * times[0]), round(1000 * statistics.median(times[1:]))])
    return rows


def change_times(client: requests.Session, api: str) -> list[list[Any]]:
    """Time from sending a check, or a save, to an answer of the findings that counts it."""

    def confirmed() -> int:
        return client.get(f"{api}/findings/update/").json()["statements"]["confirmed"]

    def check(item: Post) -> int:
        client.post(
            f"{api}/checks/", json={"post": item["post"], "seen": item["statement"], "right": item["statement"]}
        )
        return confirmed()

    def save(item: Post) -> int:
        stated = [item["statement"] | {"drug": f"drug {number}"} for number in range(9)]
        body = {"version": 0, "status": "done", "spans": [], "statements": stated}
        client.put(f"{api}/posts/{item['post']}/annotation/", json=body).raise_for_status()
        return confirmed()

    times: dict[str, list[float]] = defaultdict(list)
    for name, change in [("a check", check), ("a saved post", save)] * 4:
        seconds, answer = timed(partial(client.post, f"{api}/checks/next/", json={"count": 8}))
        times["the queue's next eight items, fetched ahead"].append(seconds)
        before = confirmed()
        seconds, after = timed(partial(change, answer.json()["items"][0]))
        assert after != before, name
        times[f"{name}, until it is counted"].append(seconds)
    return [[name, round(1000 * own[0]), round(1000 * statistics.median(own[1:]))] for name, own in times.items()]


def pages() -> None:
    with scratch_site() as site:
        filled = site.run("shell", "--command", "from benchmarks.findings_rows import fill; fill(150_000)")
        with site.serving("--no-worker") as address:
            rows = page_times(site.browser(address, "reader", "p"), address)
            rows += change_times(site.client("checker", "p"), f"{address}/api/projects/p")
    print_table([f"150,000 posts, {int(filled.stdout.split()[-1]):,} rows", "first, ms", "then, ms"], rows)


if __name__ == "__main__":
    parts = {"rules": rules, "top-ten": top_ten, "job": job, "long-posts": long_posts, "pages": pages}
    for name in sys.argv[1:] or parts:
        parts[name]()
