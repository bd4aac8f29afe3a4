"""Concept coding on dev.

python -m benchmarks.concepts phrases      accuracy of `medlabel code`, with and without the encoder
python -m benchmarks.concepts end-to-end   span and code together, from `medlabel tag`
"""

import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

from benchmarks.harness import DATA, corpus, print_table, scratch_site

Row = dict[str, Any]


def psytar_phrases(split: str) -> list[Row]:
    """Each coded span once: the corpus repeats a span for each of its categories."""
    return [
        {"text": post["text"][start:end], "code": code, "name": name}
        for post in corpus(f"psytar-{split}")
        for start, end, code, name in dict.fromkeys(map(tuple, post["concepts"]))
    ]


def accuracies(vocabulary: list[Row], dev: list[Row], encoder: bool) -> list[str]:
    with scratch_site() as site, mock.patch.dict(os.environ, {} if encoder else {"MEDLABEL_ENCODER": str(site.home)}):
        site.run("vocabulary", "p", site.file("vocabulary", vocabulary))
        lines = site.run("code", "p", site.file("phrases", ({"text": row["text"]} for row in dev))).stdout.splitlines()
    seen = {row["text"].lower() for row in vocabulary}
    pairs = list(zip(dev, map(json.loads, lines), strict=True))
    unseen = [pair for pair in pairs if pair[0]["text"].lower() not in seen]
    sure = [pair for pair in pairs if pair[1]["confidence"] >= 0.3]
    groups = (pairs, unseen, sure)
    return [f"{sum(a['code'] == b['code'] for a, b in group) / len(group):.1%} of {len(group):,}" for group in groups]


def phrases() -> None:
    ask = [corpus(f"askapatient-concepts-{split}") for split in ("train", "dev")]
    train, dev = psytar_phrases("train"), psytar_phrases("dev")
    # A real vocabulary names concepts that nobody has coded yet. Train alone cannot reach those.
    codes = {row["code"] for row in train}
    names = {row["code"]: row["name"] for row in dev if row["code"] not in codes}
    named = [*train, *({"text": "", "code": code, "name": name} for code, name in names.items())]
    cases = [
        ("AskAPatient", "88%", *ask, True),
        ("PsyTAR", "80%", train, dev, True),
        ("PsyTAR, with the names of all its concepts", "", named, dev, True),
        ("AskAPatient, no encoder", "", *ask, False),
        ("PsyTAR, no encoder", "", train, dev, False),
    ]
    rows = [[name, target, *accuracies(*case)] for name, target, *case in cases]
    print_table(["", "target", "all phrases", "unseen in training", "sure enough to store"], rows)
    print(f"PsyTAR dev phrases whose code is not in train: {sum(row['code'] in names for row in dev) / len(dev):.1%}")


def f1(gold: Sequence[set], tagged: Sequence[set], same: Callable[[tuple, tuple], bool]) -> str:
    def share(ones: Sequence[set], others: Sequence[set]) -> float:
        found = sum(any(same(a, b) for b in other) for one, other in zip(ones, others, strict=True) for a in one)
        return found / sum(map(len, ones))

    precision, recall = share(tagged, gold), share(gold, tagged)
    return f"{200 * precision * recall / (precision + recall):.1f}"


def end_to_end() -> None:
    dev = [post for post in corpus("psytar-dev") if post["text"].strip()]
    with scratch_site() as site:
        site.run("import", "p", DATA / "psytar-train.jsonl")
        site.run("train", "p")
        texts = site.file("dev", ({"id": post["id"], "text": post["text"]} for post in dev))
        lines = site.run("tag", "p", texts).stdout.splitlines()
    gold, tagged = (
        [{tuple(row[:3]) for row in post.get("concepts", ())} for post in posts]
        for posts in (dev, map(json.loads, lines))
    )
    relaxed = f1(gold, tagged, lambda a, b: a[2] == b[2] and a[0] < b[1] and b[0] < a[1])
    print_table(["span and code", "strict F1", "relaxed F1"], [["PsyTAR", f1(gold, tagged, tuple.__eq__), relaxed]])


if __name__ == "__main__":
    parts = {"phrases": phrases, "end-to-end": end_to_end}
    for name in sys.argv[1:] or parts:
        parts[name]()
