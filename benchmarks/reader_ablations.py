"""What the default reader owes to its patterns and to its own network: `python -m benchmarks.reader_ablations`.

Each row builds a starter reader afresh, and scores it on all the forum posts and on the dev reviews.
"""

import time
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.harness import corpus, print_table
from benchmarks.reader import CACHE, passages, scored, side_effect_score, side_effects
from medlabel.learning.reader import network
from medlabel.learning.reader.model import Reader
from medlabel.learning.reader.network import Floats, Network, Rows
from medlabel.learning.reader.plain import PlainReading
from medlabel.learning.reader.starter import __main__ as starter
from medlabel.learning.reader.starter.examples import written_posts


class LibraryNetwork:
    """scikit-learn's network, on the vectors and the common features."""

    def __init__(self, start: Network, rows: Rows, targets: Floats) -> None:
        self.common, kept = start.common, targets.any(axis=1)
        self.mlp = MLPClassifier((48,), alpha=0.01, batch_size=128, max_iter=4, random_state=0)
        self.mlp.fit(self.table(network.taken(rows, kept)), targets[kept].argmax(axis=1), targets[kept].sum(axis=1))

    def table(self, rows: Rows) -> Floats:
        return np.hstack([network._matrix(rows, self.common).toarray(), rows.vectors])

    def probabilities(self, rows: Rows) -> Floats:
        return self.mlp.predict_proba(self.table(rows))


def row(name: str, reader: Reader, seconds: float) -> list:
    forum = corpus("forum-train") + corpus("forum-dev")
    cells = [name, round(seconds), scored(forum, reader.read(passages(forum), cache=CACHE))["all"]["f1"]]
    for posts in map(corpus, ("psytar-dev", "webmd-dev")):
        cells.append(side_effect_score(posts, side_effects(reader.read(passages(posts), cache=CACHE))))
    return cells


CHANGES = {
    "As it is": {},
    "Without the patterns": {
        "medlabel.learning.reader.pairs.plain_reading": lambda *_: PlainReading("", ""),
        "medlabel.learning.reader.mentions.plain_verdicts": lambda *_: [],
    },
    "With scikit-learn's network for the pairs": {f"{starter.__name__}._averaged": LibraryNetwork},
}

if __name__ == "__main__":
    rows = []
    for name, changes in CHANGES.items():
        with ExitStack() as stack:
            for target, replacement in changes.items():
                stack.enter_context(patch(target, replacement))
            started = time.process_time()
            rows.append(row(name, starter.starter_reader(written_posts(), CACHE), time.process_time() - started))
    print_table(["", "CPU seconds to build", "Forum F1", "PsyTAR", "WebMD"], rows)
