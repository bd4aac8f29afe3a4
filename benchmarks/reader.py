"""The statement reader on the shared corpora.

    python -m benchmarks.reader forum [--neural] [--no-encoder]    with no labels and with forum-train
    python -m benchmarks.reader curve [--swapped]                  after 0, 10, 30, 100 and 300 posts, and after checks
    python -m benchmarks.reader reviews [--neural]                 side effects on WebMD and PsyTAR
    python -m benchmarks.reader speed                              reading the pool
    python -m benchmarks.reader evidence                           what the reader adds to the side-effect filter

Statements are scored by bench/score_statements.py in the folder that MEDLABEL_SHARED names.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.harness import SHARED, corpus
from medlabel.learning.filter.examples import REPORTING_KINDS, FilterExample
from medlabel.learning.filter.filters import train_filter
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.model import Reader, load_reader
from medlabel.learning.reader.train import train_reader
from medlabel.statistics.statement_scores import is_borne_out
from medlabel.text.drugs import drug_of
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span, overlaps
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import COUNTING_THRESHOLD, Check, Statement

sys.path.append(str(SHARED / "bench"))
from score_statements import score

Post = dict
Posts = list[Post]
Read = list[list[Statement]]
Edges = list[tuple[int, int]]
CACHE = Path(tempfile.gettempdir()) / "medlabel-reader-benchmark"


def passages(posts: Posts) -> list[Passage]:
    return [Passage(post["text"], post.get("drug", "")) for post in posts]


def gold(post: Post) -> list[Statement]:
    return [Statement(**each) for each in post["statements"]]


def examples(posts: Posts) -> list[ReaderExample]:
    return [ReaderExample(Passage(post["text"]), gold(post)) for post in posts]


def scored(posts: Posts, read: Read, lowest: float = COUNTING_THRESHOLD) -> dict:
    rows = [[each.as_json() for each in own if each.confidence >= lowest] for own in read]
    return score(posts, [{"id": post["id"], "statements": own} for post, own in zip(posts, rows, strict=True)])


def report(name: str, reader: Reader, posts: Posts, details: bool = False) -> None:
    read = reader.read(passages(posts), cache=CACHE)
    scores = scored(posts, read)
    shares = "P {precision} R {recall} F1 {f1}".format(**scores["all"])
    offered = scored(posts, read, 0)["all"]["recall"]
    print(f"{name:32} {shares}; harms F1 {scores['harm']['f1']}; the queue's recall {offered}", flush=True)
    if details:
        describe_confidence(posts, read)


def describe_confidence(posts: Posts, read: Read) -> None:
    pairs = [(post, each) for post, own in zip(posts, read, strict=True) for each in own if each.drug]
    said = np.array([each.confidence for _, each in pairs])
    right = np.array([is_borne_out(post["text"], each, gold(post)) for post, each in pairs])
    bands = np.digitize(said, [0.1, 0.2, 0.3, 0.5, 0.7])
    rows = (f"{said[at].mean():.2f}: {right[at].mean():.2f} of {at.sum()}" for at in bands == np.unique(bands)[:, None])
    print("    confidence, and the share that is right:", "; ".join(rows))
    found = [(each, own) for post, each in pairs if each.counted for own in gold(post) if overlaps(each, own)]
    for flag in ("who", "stopped", "overall"):
        same = np.mean([getattr(each, flag) == getattr(own, flag) for each, own in found])
        usual = np.mean([getattr(own, flag) in ("self", False) for _, own in found])
        print(f"    {flag}: {same:.0%} right; always the commonest value would be {usual:.0%}")


def forum(options: argparse.Namespace) -> None:
    train, dev = examples(corpus("forum-train")), corpus("forum-dev")
    report("no labels", load_reader(), dev, details=True)
    started = time.process_time()
    reader = train_reader(train, cache=CACHE)
    report(f"forum-train ({time.process_time() - started:.1f} CPU s)", reader, dev, details=True)
    held = {post["text"] for post in dev}
    pool = passages([post for post in corpus("pool") if post["text"] not in held])
    report("and the pool", train_reader(train, pool, cache=CACHE), dev)
    if options.neural:
        started = time.process_time()
        report("neural, no labels", train_reader([], kind="neural"), dev, details=True)
        print(f"    {time.process_time() - started:.0f} CPU s for {sum(len(p['text'].split()) for p in dev):,} words")
        started = time.process_time()
        reader = train_reader(train, kind="neural", cache=CACHE)
        report(f"neural ({time.process_time() - started:.0f} CPU s)", reader, dev, details=True)


def curve(options: argparse.Namespace) -> None:
    train, dev = corpus("forum-train"), corpus("forum-dev")
    if options.swapped:
        train, dev = dev, train
    report("0 posts", load_reader(), dev)
    for size in (10, 30, 100, len(train)):
        for first in range(0, min(3, len(train) // size) * size, size):
            report(f"{size} posts from {first}", train_reader(examples(train[first : first + size]), cache=CACHE), dev)
    read = load_reader().read(passages(train), cache=CACHE)
    counted = [
        (post, each) for post, own in zip(train, read, strict=True) for each in own if each.counted and each.drug
    ]
    for size in (30, 100, 300):
        checks = defaultdict[str, list[Check]](list)
        for post, each in random.Random(0).sample(counted, size):
            checks[post["text"]].append(check_of(post, each))
        checked = [ReaderExample(Passage(text), checks=own) for text, own in checks.items()]
        report(f"{size} checks", train_reader(checked, cache=CACHE), dev)


def check_of(post: Post, seen: Statement) -> Check:
    """Confirm the statement, or change it to gold's on the same words, or reject it."""
    if is_borne_out(post["text"], seen, gold(post)):
        return Check(seen, seen)
    return Check(seen, next((own for own in gold(post) if overlaps(own, seen)), None))


def reviews(options: argparse.Namespace) -> None:
    for name, covers in (("webmd", ("D", "SD", "SYM")), ("psytar", ("SD", "SYM"))):
        train, dev = corpus(f"{name}-train"), corpus(f"{name}-dev")
        spans = [Labelled([Span(*each) for each in post["label"]], covers) for post in train]
        taught = [ReaderExample(Passage(p["text"], p["drug"], gold=own)) for p, own in zip(train, spans, strict=True)]
        for size in (0, 100) if options.neural else (0, 10, 30, 100):
            reader = train_reader(taught[:size], kind="neural" if options.neural else "default", cache=CACHE)
            read = reader.read(passages(dev), cache=CACHE)
            print(f"{name}, {size} posts: {side_effect_score(dev, side_effects(read))}", flush=True)


def side_effects(read: Read) -> list[list[tuple[int, int, str]]]:
    return [[(s.start, s.end, s.drug) for s in own if s.counted and s.kind == "side_effect"] for own in read]


def side_effect_score(posts: Posts, found: list[list[tuple[int, int, str]]]) -> str:
    """Gold is the SD spans that are not denied, for the column's drug. Words that a post repeats count once."""
    right = given = reached = wanted = 0
    for post, own in zip(posts, found, strict=True):
        text = post["text"].lower()
        spans = [(s, e) for s, e, label in post["label"] if label == "SD" and [s, e] not in post.get("negated", [])]
        ours = [(s, e) for s, e, drug in own if drug == drug_of(post["drug"])]

        def tally(side: Edges, others: Edges, text: str = text) -> tuple[int, int]:
            met = {text[s:e] for s, e in side if any((s < f and t < e) or text[s:e] == text[t:f] for t, f in others)}
            return len(met), len({text[s:e] for s, e in side})

        (a, b), (c, d) = tally(ours, spans), tally(spans, ours)
        right, given, reached, wanted = right + a, given + b, reached + c, wanted + d
    precision, recall = 100 * right / max(given, 1), 100 * reached / wanted
    return f"P {precision:.1f} R {recall:.1f} F1 {2 * precision * recall / (precision + recall):.1f}"


def speed(options: argparse.Namespace) -> None:
    pool = passages(corpus("pool")[: options.posts])
    wall, cpu = time.perf_counter(), time.process_time()
    read = load_reader().read(pool)
    counted = sum(each.counted for own in read for each in own)
    print(f"{len(pool)} posts: {time.perf_counter() - wall:.1f} s, {time.process_time() - cpu:.1f} CPU s")
    print(f"{counted} statements count, and {sum(map(len, read)) - counted} more are offered for checking")


def evidence(options: argparse.Namespace) -> None:
    """Train the side-effect filter on forum posts, with the reader's evidence and without."""
    train, dev = (
        [FilterExample(post["text"], any(each.kind in REPORTING_KINDS for each in gold(post))) for post in corpus(name)]
        for name in ("forum-train", "forum-dev")
    )
    for used in (False, True):
        with patch("medlabel.learning.filter.linear.is_worth_reading", return_value=used):
            found = train_filter("default", train, starter_dictionaries(), cache=CACHE)
        said = [score >= found.threshold for score in found.scores([each.text for each in dev], CACHE)]
        f1 = f1_score([each.side_effect for each in dev], said)
        print(f"{'with' if used else 'without'} the reader: F1 {100 * f1:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["forum", "curve", "reviews", "speed", "evidence"])
    parser.add_argument("--neural", action="store_true")
    parser.add_argument("--swapped", action="store_true", help="train on forum-dev, and score on forum-train")
    parser.add_argument("--no-encoder", action="store_true")
    parser.add_argument("--posts", type=int, help="how much of the pool to read")
    options = parser.parse_args()
    if options.no_encoder:
        os.environ["MEDLABEL_ENCODER"] = str(CACHE / "no-encoder")
    globals()[options.what](options)
