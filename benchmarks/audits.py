"""Do an audit's intervals hold the truth, and how much reading does the model save?

python -m benchmarks.audits counts [POSTS [COPIES]]   coverage and width after reading so many posts (100), in a frame
                                                      that holds each post so many times (1)
python -m benchmarks.audits odds [POSTS]              coverage of the odds ratios, and false discoveries (200)

Each reader is trained once. What it read is cached in the data folder: delete cache/audit-benchmark to start afresh.
The truth is the corpus's labels, coded by the same coder as the model's statements. A finding is an effect and kind.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from benchmarks.harness import corpus, print_table
from medlabel.home import home
from medlabel.statistics.estimates import estimate
from medlabel.statistics.odds import (
    FALSE_DISCOVERY_RATE,
    MIN_POSTS,
    Side,
    audited_odds,
    audited_p_value,
    q_values,
    reporting_odds,
)
from medlabel.statistics.tallies import Flag, Sample, Tally, flag_of, flagged_posts, tally_of
from medlabel.text.statements import Statement
from medlabel.text.vocabulary import phrase_of, starter_vocabulary

CORPORA = ("psytar", "webmd", "forum")
TRAINED_ON = 100
DRAWS = 100
COMMON = 20
SURE = 0.3  # the confidence from which the findings code a phrase

Flags = dict[str, dict[int, Flag]]  # by finding, then by post


@dataclass(frozen=True)
class Study:
    drugs: list[str]  # of each post
    truth: dict[str, set[int]]
    models: dict[str, Flags]

    def ranked(self) -> list[str]:
        return sorted(self.truth, key=lambda finding: (-len(self.truth[finding]), finding))


def gold_statements(post: dict[str, Any]) -> list[Statement]:
    if "statements" in post:
        return [Statement(**each) for each in post["statements"]]
    return [Statement(start, end, "", "side_effect") for start, end, label in post["label"] if label == "SD"]


def read_corpus(name: str) -> dict[str, list[list[tuple[str, float]]]]:
    """Return what people and two readers found in each post that no reader was trained on."""
    from medlabel.learning.coder.nearest import Coder
    from medlabel.learning.encoder import load_encoder
    from medlabel.learning.reader.examples import Passage, ReaderExample
    from medlabel.learning.reader.model import load_reader
    from medlabel.learning.reader.train import train_reader
    from medlabel.text.drugs import drug_of

    posts = corpus(f"{name}-train") + corpus(f"{name}-dev")
    passages = [Passage(post["text"], post.get("drug", "")) for post in posts]
    gold = [
        [each if each.drug or name == "forum" else replace(each, drug=drug_of(passage.drug)) for each in own]
        for own, passage in zip(map(gold_statements, posts), passages, strict=True)
    ]
    examples = list(map(ReaderExample, passages[:TRAINED_ON], gold))
    passages = passages[TRAINED_ON:]
    read = {"truth": gold[TRAINED_ON:], "no labels": load_reader().read(passages)}
    read[f"{TRAINED_ON} posts"] = train_reader(examples).read(passages)
    phrased = {
        by: [
            [
                (each.kind, "" if each.overall else phrase_of(passage.text[each.start : each.end]), each.confidence)
                for each in own
                if name == "forum" or (each.kind == "side_effect" and not each.overall)
            ]
            for passage, own in zip(passages, statements, strict=True)
        ]
        for by, statements in read.items()
    }
    phrases = sorted({phrase for by in phrased.values() for own in by for _, phrase, _ in own if phrase})
    guesses = Coder(starter_vocabulary().votes, load_encoder(None)).guess(phrases)
    codes = {phrase: guess.code for phrase, guess in zip(phrases, guesses, strict=True) if guess.confidence >= SURE}
    return {
        by: [[(f"{kind} {codes.get(phrase, phrase)}", confidence) for kind, phrase, confidence in own] for own in found]
        for by, found in phrased.items()
    }


@cache
def study(name: str, copies: int = 1) -> Study:
    path = home() / "cache" / "audit-benchmark" / f"{name}.json"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(read_corpus(name)))
    models: dict[str, Flags] = {}
    for by, found in json.loads(path.read_text()).items():
        models[by] = defaultdict(dict)
        for post, own in enumerate(found * copies):
            for finding, confidence in sorted(own, key=lambda each: each[1]):
                models[by][finding][post] = flag_of(confidence)
    drugs = [post.get("drug", "") for post in corpus(f"{name}-train") + corpus(f"{name}-dev")][TRAINED_ON:] * copies
    truth = {finding: set(posts) for finding, posts in models.pop("truth").items()}
    moved = random.Random(0).sample(range(len(drugs)), len(drugs))
    models["shuffled"] = defaultdict(
        dict, {key: {moved[post]: flag for post, flag in own.items()} for key, own in models["no labels"].items()}
    )
    return Study(drugs, truth, {"no model": defaultdict(dict), **models})


def samples(posts: Sequence[int], size: int, draws: int = DRAWS) -> Iterator[Sample]:
    for seed in range(draws):
        order = random.Random(seed).sample(posts, len(posts))
        yield Sample(set(), set(order[:size]), set(order[size:]))


def pooled_rates(found: Study, model: str, sample: Sample) -> dict[str, dict[Flag, float]]:
    """How often each flag is right in the sample, by kind."""
    right = defaultdict(lambda: defaultdict(list))
    for finding, flags in found.models[model].items():
        for post in flags.keys() & sample.sampled:
            right[finding.split()[0]][flags[post]].append(post in found.truth.get(finding, ()))
    return {kind: {flag: sum(own) / len(own) for flag, own in by_flag.items()} for kind, by_flag in right.items()}


def tallied(
    sample: Sample, flags: dict[int, Flag], truth: set[int], checked: bool = False, rates: dict | None = None
) -> Tally:
    """With `checked`, someone went through the model's counted statements before the draw."""
    if checked:
        flags = {post: Flag.CONFIRMED if flag == Flag.COUNTED else flag for post, flag in flags.items()}
        flags = {post: flag for post, flag in flags.items() if flag != Flag.CONFIRMED or post in truth}
    confirmed = {post for post, flag in flags.items() if flag == Flag.CONFIRMED}
    flagged = flagged_posts((flag, [post]) for post, flag in flags.items())
    return tally_of(sample, flagged, (truth & sample.sampled) | confirmed, rates)


def scored(found: Study, model: str, findings: Sequence[str], size: int, checked: bool = False) -> np.ndarray:
    """Return the share of intervals that hold the truth, and the mean width and error as shares of the truth."""
    rows = []
    for sample in samples(range(len(found.drugs)), size):
        rates = pooled_rates(found, model, sample)
        for finding in findings:
            truth, own = found.truth[finding], rates.get(finding.split()[0])
            value, low, high = estimate(tallied(sample, found.models[model][finding], truth, checked, own))
            rows.append([low <= len(truth) <= high, (high - low) / len(truth), value / len(truth) - 1])
    return np.mean(rows, axis=0)


def counts(size: str = "100", copies: str = "1") -> None:
    rows = []
    for name in CORPORA:
        found = study(name, int(copies))
        common, rare = found.ranked()[:COMMON], random.Random(0).sample(found.ranked()[COMMON:], 2 * COMMON)
        true = sum(len(found.truth[finding]) for finding in common)
        for model, checked in [*((model, False) for model in found.models), (f"{TRAINED_ON} posts", True)]:
            counted = {f: {p for p, flag in found.models[model][f].items() if flag == Flag.COUNTED} for f in common}
            right, flagged = sum(len(counted[f] & found.truth[f]) for f in common), sum(map(len, counted.values()))
            held, width, bias = scored(found, model, common, int(size), checked)
            if model == "no model":
                alone = width
            accuracy = f"{right / flagged:.0%} / {right / true:.0%}" if flagged else ""
            held_rare = scored(found, model, rare, int(size), checked)[0]
            title = f"{name}, {len(found.drugs)} posts", model + ", all checked" * checked
            rows.append([*title, accuracy, f"{held:.1%}", f"{held_rare:.1%}", width, width / alone, f"{bias:+.1%}"])
    header = "corpus", "model", "precision / recall", "held, common", "held, rare", "width", "of no model's", "bias"
    print_table(header, rows)


def sides(found: Study, model: str, finding: str, sample: Sample, own: set[int]) -> tuple[Side, Side]:
    flags, truth = found.models[model][finding], found.truth[finding]
    return (
        Side(len(own), tallied(sample.within(own), flags, truth)),
        Side(len(found.drugs) - len(own), tallied(sample.without(own), flags, truth)),
    )


def odds(size: str = "200") -> None:
    """Each of PsyTAR's drugs against the others; then random halves, where every discovery is false."""
    found, rows = study("psytar"), []
    posts = range(len(found.drugs))
    for model in found.models:
        held, false = [], []
        for seed, sample in enumerate(samples(posts, int(size), 40)):
            drug = sorted(Counter(found.drugs))[seed % len(set(found.drugs))]
            own = {post for post in posts if found.drugs[post] == drug}
            for finding in found.ranked()[:COMMON]:
                a, c = len(found.truth[finding] & own), len(found.truth[finding] - own)
                true = reporting_odds(*np.array([[a], [len(own) - a], [c], [len(posts) - len(own) - c]])).ratio[0]
                _, low, high = audited_odds(*sides(found, model, finding, sample, own))
                held += [low <= true <= high] * (a >= MIN_POSTS)
            half = set(random.Random(-seed - 1).sample(posts, len(posts) // 2))
            tested = [f for f in found.truth if len(found.truth[f] & half & sample.sampled) >= MIN_POSTS]
            p_values = [audited_p_value(*sides(found, model, finding, sample, half)) for finding in tested]
            false.append(min(q_values(p_values, len(tested))) <= FALSE_DISCOVERY_RATE)
        rows.append([model, f"{np.mean(held):.1%}", f"{np.mean(false):.1%}"])
    print_table(["model", "hold the ratio of all posts", "audits of random halves with a discovery"], rows)


if __name__ == "__main__":
    {"counts": counts, "odds": odds}[sys.argv[1]](*sys.argv[2:])
