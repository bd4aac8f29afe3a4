"""The side-effect filters on PsyTAR's sentences, as they are and with positives thinned to 8%.

    python -m benchmarks.filters [--filters NAME...] [--encoder NAME] [--samples N]
    python -m benchmarks.filters --solvers     why the default filter calls SciPy's lsqr, and not scikit-learn's Ridge

Without BERT it takes about a minute, and needs no torch.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.harness import corpus, print_table
from medlabel.learning.encoder import load_encoder
from medlabel.learning.filter import linear
from medlabel.learning.filter.choices import FILTERS
from medlabel.learning.filter.examples import FilterExample
from medlabel.learning.filter.filters import load_filter, train_filter
from medlabel.text.starter import starter_dictionaries

BASELINES = ("word-svm", "tuned-word-svm")
THIN, DEV_SAMPLES = 0.08, 200
Decide = Callable[[Sequence[str]], np.ndarray]


def reports(split: str) -> list[FilterExample]:
    return [FilterExample(row["text"], bool(row["side_effect"])) for row in corpus(f"psytar-sentences-{split}")]


def thinned(rows: Sequence[FilterExample], seed: int) -> np.ndarray:
    """Return the indexes of all the negatives, and of enough positives to make up 8%."""
    flags = np.array([row.side_effect for row in rows])
    count = round((~flags).sum() * THIN / (1 - THIN))
    return np.append(np.flatnonzero(~flags), np.random.default_rng(seed).choice(np.flatnonzero(flags), count, False))


def _word_svm() -> Pipeline:
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC(class_weight={False: 0.3, True: 0.7}))


def train(kind: str, rows: Sequence[FilterExample], encoder: str, cache: Path) -> Decide:
    if kind == "word-svm":  # the baseline: scikit-learn's parts with the paper's class weights
        return _word_svm().fit(*zip(*rows, strict=True)).predict
    if kind == "tuned-word-svm":  # the same, but fairer where positives are rare: its threshold is cross-validated
        svm = TunedThresholdClassifierCV(_word_svm(), scoring="f1")
        return svm.fit(*map(list, zip(*rows, strict=True))).predict
    found = load_filter(train_filter(kind, rows, starter_dictionaries(), encoder=encoder, cache=cache).files())
    return lambda texts: np.array(found.scores(texts, cache)) >= found.threshold


def measured(kind: str, encoder: str, samples: int, cache: Path) -> list[object]:
    rows, dev = reports("train"), reports("dev")
    texts, truth = [row.text for row in dev], np.array([row.side_effect for row in dev])
    start = time.process_time()
    decide = train(kind, rows, encoder, cache)
    trained = time.process_time()
    f1 = f1_score(truth, decide(texts))
    speed = sum(len(text.split()) for text in texts) / (time.process_time() - trained)
    thin = []
    for sample in range(samples):
        said = train(kind, [rows[index] for index in thinned(rows, sample)], encoder, cache)(texts)
        # A thinned dev has under 60 positives, so one draw of them says little.
        thin += [f1_score(truth[kept], said[kept]) for kept in (thinned(dev, seed) for seed in range(DEV_SAMPLES))]
    return [kind, f"{100 * f1:.1f}", f"{100 * np.mean(thin):.1f}" if thin else "", round(trained - start), round(speed)]


def solvers() -> None:
    """Ridge takes one matrix, so the encoder's dense features must be copied into a sparse one."""
    texts, flags = map(list, zip(*reports("train"), strict=True))
    counts, hits = linear.Features("default", starter_dictionaries()).of(texts)
    rows, encoder = linear._weighted(counts, np.ones(linear.BUCKETS, np.float32)), load_encoder()
    rows, dense = (
        rows[:, rows.getnnz(axis=0) > 0],
        linear._with_meaning(hits, encoder.text_vectors(texts), linear._waves(encoder.width)),
    )
    answers, ridge = np.where(flags, 1, -1).astype(np.float32), Ridge(linear.RIDGE**2, solver="lsqr")
    fits = {
        "lsqr on the two blocks": lambda: linear._least_squares(rows, dense, np.array(flags)),
        "Ridge on one matrix": lambda: ridge.fit(sparse.hstack([rows, dense], format="csr"), answers),
    }
    table = []
    for name, fit in fits.items():
        tracemalloc.start()
        start = time.process_time()
        fit()
        table.append([name, time.process_time() - start, round(tracemalloc.get_traced_memory()[1] / 1e6)])
        tracemalloc.stop()
    print_table([f"one fit to {len(texts):,} posts", "CPU s", "further MB"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--filters", nargs="+", choices=[*BASELINES, *FILTERS], default=[*BASELINES, "svm", "default"])
    parser.add_argument("--encoder", default="", help="the encoder that the BERT filter starts from")
    parser.add_argument("--samples", type=int, default=5, help="how many thinned training sets to average over")
    parser.add_argument("--solvers", action="store_true")
    options = parser.parse_args()
    if options.solvers:
        return solvers()
    with tempfile.TemporaryDirectory() as cache:
        print_table(
            ["filter", "F1", "F1 at 8% positives", "training, CPU s", "words per CPU s"],
            [measured(kind, options.encoder, options.samples, Path(cache)) for kind in options.filters],
        )


if __name__ == "__main__":
    main()
