"""Concept coding on dev.

python -m benchmarks.concepts phrases      accuracy of `medlabel code`, with and without the encoder
python -m benchmarks.concepts end-to-end   span and code together, from `medlabel tag`
python -m benchmarks.concepts lay          the concept in SIDER of the pool's 100 commonest effect phrases, to judge
python -m benchmarks.concepts counts       the error of PsyTAR's 20 commonest counts, with its names alone and no labels
"""

import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

from benchmarks.harness import DATA, corpus, print_table, scratch_site
from medlabel.text.classes import EFFECTS
from medlabel.text.starter import starter_dictionaries
from medlabel.text.vocabulary import phrase_of

SURE = 0.3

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
    sure = [pair for pair in pairs if pair[1]["confidence"] >= SURE]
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


def coded(vocabulary: list[Row] | None, texts: Sequence[str]) -> dict[str, Row]:
    """Return what `medlabel code` says of each text, under that vocabulary or else under SIDER."""
    with scratch_site() as site:
        file = site.file("vocabulary", vocabulary) if vocabulary else DATA / "lexicons" / "meddra_all_se.tsv.gz"
        site.run("vocabulary", "p", file)
        lines = site.run("code", "p", site.file("phrases", ({"text": text} for text in texts))).stdout.splitlines()
    return dict(zip(texts, map(json.loads, lines), strict=True))


def effect_phrases(text: str) -> set[str]:
    return {
        phrase_of(text[span.start : span.end]) for span in starter_dictionaries().label(text) if span.label in EFFECTS
    }


def lay() -> None:
    commonest = Counter(phrase for post in corpus("pool") for phrase in effect_phrases(post["text"])).most_common(100)
    found = coded(None, [phrase for phrase, _ in commonest])
    rows = [[p, posts, found[p]["name"] if found[p]["confidence"] >= SURE else "(uncoded)"] for p, posts in commonest]
    print_table(["phrase", "posts", "concept"], rows)


def counts() -> None:
    """Count the posts that have each concept, from the starter dictionaries' spans and from the corpus's own."""
    posts = corpus("psytar-train") + corpus("psytar-dev")
    names = {code: name for post in posts for *_, code, name in post["concepts"]}
    gold = Counter(code for post in posts for code in {row[2] for row in post["concepts"]}).most_common(20)
    spans = {
        "the dictionaries' spans": [effect_phrases(post["text"]) for post in posts],
        "gold spans": [{phrase_of(post["text"][row[0] : row[1]]) for row in post["concepts"]} for post in posts],
    }
    texts = sorted({phrase for own in spans.values() for phrases in own for phrase in phrases})
    found = coded([{"code": code, "name": name} for code, name in names.items()], texts)
    sure = {text: row["code"] for text, row in found.items() if row["confidence"] >= SURE}
    counted = [Counter(code for phrases in own for code in set(map(sure.get, phrases))) for own in spans.values()]
    errors = [f"{sum(abs(own[code] - n) / n for code, n in gold) / len(gold):.0%}" for own in counted]
    rows = [[names[code], n, *(own[code] for own in counted)] for code, n in gold]
    print_table(["posts", "gold", *spans], [*rows, ["mean error", "", *errors]])


if __name__ == "__main__":
    parts = {"phrases": phrases, "end-to-end": end_to_end, "lay": lay, "counts": counts}
    for name in sys.argv[1:] or parts:
        parts[name]()
