"""Whether review pays, with a simulated reviewer who answers from the hidden gold.

python -m benchmarks.review terms     how many of the first 100 proposed terms are right
python -m benchmarks.review curve     F1 by decisions and by spans labelled; draws docs/review.svg

It calls the round that runs call, on 25 or 100 labelled posts. The other training posts hold the hidden gold.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from annotate.charts import svg
from benchmarks.harness import ROOT, corpus, print_table
from benchmarks.tagging import TARGETS, examples, scored
from medlabel.learning.model import load_tagger
from medlabel.learning.selftraining.rounds import run_round
from medlabel.learning.selftraining.settings import Data, Flagged, LearntTerm, RoundResult, RoundState, settings_for
from medlabel.learning.selftraining.train import Workspace, train
from medlabel.statistics.scores import token_classes
from medlabel.text.classes import merge_effects
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.starter import starter_dictionaries
from medlabel.text.tokens import tokenise, words

SETTINGS = settings_for(rounds=1)
STEP, STEPS, SAMPLES = 50, 3, 4


def uses(terms: Sequence[LearntTerm], hidden: Sequence[Example]) -> dict[str, Counter[str]]:
    """Return the classes that gold gives each term. A use that is only partly inside a span counts as O."""
    listed, found = Dictionaries({"": frozenset(term.term for term in terms)}), defaultdict(Counter)
    for post in hidden:
        folded, classes = words(post.text, tokenise(post.text)), token_classes(post, post.spans)
        for first, last, _ in listed.matches(folded):
            found[" ".join(folded[first:last])][classes[first] if len(set(classes[first:last])) == 1 else "O"] += 1
    return found


def right(term: LearntTerm, classes: Counter[str], merge: bool = False) -> bool:
    """A term is right if gold gives it its class in at least half of its uses."""
    name = merge_effects if merge else str
    return 2 * sum(count for label, count in classes.items() if name(label) == name(term.label)) >= classes.total()


def verdicts(name: str, first: int, workspace: Workspace) -> list[int]:
    """Label 100 posts. Count the terms proposed, those that gold uses, the right ones, and those right if merged."""
    posts = examples(corpus(f"{name}-train"))
    hidden = posts[:first] + posts[first + 100 :]
    texts = dict(enumerate([*(post.text for post in hidden), *(post["text"] for post in corpus("pool"))]))
    data = Data(posts[first : first + 100], texts, starter_dictionaries())
    proposed = run_round(data, SETTINGS, RoundState(), workspace)[1].terms[:100]
    gold = uses(proposed, hidden + examples(corpus(f"{name}-dev")))
    judged = [term for term in proposed if term.term in gold]
    return [
        len(proposed),
        len(judged),
        *(sum(right(t, gold[t.term], merge) for t in judged) for merge in (False, True)),
    ]


def terms(workspace: Workspace) -> None:
    rows = []
    for name in TARGETS:
        found = np.array([verdicts(name, first, workspace) for first in range(0, 400, 50)])
        for title, (proposed, judged, *counts) in (("first 100 posts", found[0]), ("eight samples", found.sum(axis=0))):
            rows.append([f"{name}, {title}", proposed, judged, *(f"{n} ({n / judged:.0%})" for n in counts)])
    print_table(["", "proposed", "of which gold has a use", "right (target 90%)", "right, SYM and SD merged"], rows)


def corrected(sentence: Flagged, post: Example) -> Example:
    _, start, end = sentence.place
    inside = [span for span in post.spans if span.start < end and span.end > start]
    spans = [replace(span, start=max(span.start, start) - start, end=min(span.end, end) - start) for span in inside]
    return Example(post.text[start:end], tuple(spans), post.covers)


def reviewed(data: Data, report: RoundResult, hidden: Sequence[Example]) -> Data:
    """Make STEP decisions: on every term that waits, and then on the sentences from the top."""
    gold, lists = uses(report.terms, hidden), dict(data.dictionaries.terms)
    decided = {(term.term, term.label): right(term, gold[term.term]) for term in report.terms[:STEP]}
    for (term, label), approved in decided.items():
        lists[label] |= {term} if approved else set()
    sentences = report.flagged[: STEP - len(decided)]
    return replace(
        data,
        dictionaries=replace(data.dictionaries, terms=lists),
        approved=[*data.approved, *(term for term in decided if decided[term])],
        rejected=[*data.rejected, *(term for term in decided if not decided[term])],
        reviewed=[*data.reviewed, *(corrected(sentence, hidden[sentence.place.key]) for sentence in sentences)],
        settled=[*data.settled, *(sentence.place for sentence in sentences)],
    )


def scores(name: str, count: int, sample: int, cache: Path) -> list[tuple[float, float, int]]:
    """Return after each step the token F1 by review, that by labelling, and the spans in the reviewed sentences."""
    posts, dev, workspace = examples(corpus(f"{name}-train")), corpus(f"{name}-dev"), Workspace(cache)
    posts = posts[100 * sample :] + posts[: 100 * sample]
    hidden, rows = posts[count:], []
    data = start = Data(posts[:count], dict(enumerate(post.text for post in hidden)), starter_dictionaries())
    for step in range(STEPS + 1):
        state, report = run_round(data, SETTINGS, RoundState(), workspace)
        by_review = by_labels = scored(load_tagger(state.best), dev)[0]
        if step:
            more = np.searchsorted(np.cumsum([len(post.spans) for post in hidden]), step * STEP) + 1
            longer = replace(start, gold=posts[: count + more])
            by_labels = scored(train(longer, SETTINGS, workspace, taught_tokens=SETTINGS.taught_tokens).model, dev)[0]
        rows.append((by_review, by_labels, sum(len(sentence.spans) for sentence in data.reviewed)))
        data = reviewed(data, report, hidden)
    return rows


def curve(workspace: Workspace) -> None:
    """Another seed alone moves one model's F1 by up to a point, so each line is the mean of several samples."""
    with ProcessPoolExecutor(2) as processes:
        jobs = {
            f"{name}, {n} posts": [processes.submit(scores, name, n, at, workspace.cache) for at in range(SAMPLES)]
            for name in TARGETS
            for n in (25, 100)
        }
        samples = {title: np.array([job.result() for job in own]) for title, own in jobs.items()}
    samples["mean"] = np.concatenate(list(samples.values()))
    found = {title: own.mean(axis=0) for title, own in samples.items()}

    def draw(panels: Any) -> None:
        for axes, (title, rows) in zip(panels, found.items(), strict=True):
            axes.plot(
                STEP * np.arange(STEPS + 1), rows[:, :2], marker="o", label=["review decisions", "spans labelled"]
            )
            axes.set(title=title, xlabel="decisions or spans")
        panels[0].set_ylabel("token F1 on dev")
        panels[-1].legend()

    (ROOT / "docs" / "review.svg").write_text(svg(draw, 11, 2.6, ncols=len(found)), encoding="utf-8")
    rows = []
    for title, own in samples.items():
        before, (by_review, by_labels, spans) = own[:, 0, 0], own[:, -1].T
        means = (f"{f1.mean():.1f}" for f1 in (before, by_review, by_labels))
        wins = (f"{(by_review > other).sum()} of {len(own)}" for other in (before, by_labels))
        rows.append([title, *means, *wins, f"{min(by_review - before):+.1f}", round(spans.mean())])
    total = STEP * STEPS
    counted = ["review gains", "review beats spans", "its worst change", "spans in the reviewed sentences"]
    print_table(["token F1", "before", f"{total} decisions", f"{total} spans", *counted], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:]:
            {"terms": terms, "curve": curve}[part](Workspace(Path(folder)))
