"""Rebuild the starter reader's weights from the model-written posts: `python -m medlabel.learning.reader.starter`."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from medlabel.learning.encoder import DEFAULT_ENCODER, load_encoder
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.reader.described import Described, describe_unseen
from medlabel.learning.reader.examples import ReaderExample
from medlabel.learning.reader.mentions import TAGS, ReadPost, tags_of, token_rows
from medlabel.learning.reader.model import NEURAL_WEIGHTS, STARTER_WEIGHTS, Reader, load_reader, probe_of, vectors_of
from medlabel.learning.reader.network import (
    Floats,
    Network,
    Rows,
    Schedule,
    joined,
    part_way,
    taken,
    trained,
    untrained_network,
)
from medlabel.learning.reader.starter.examples import WrittenPost, written_posts
from medlabel.learning.reader.targets import CLASSES, FLAGS, LabelledPost, PairTargets, pair_targets
from medlabel.progress import Progress, progress_bar, silent
from medlabel.text.starter import starter_dictionaries

TAGGER = Schedule(passes=5, rate=0.1, dense_rate=0.02, dropout=0.2, blind_share=0.15)
KINDS = Schedule(passes=10, rate=0.015, dense_rate=0.01, dropout=0.5, blind_share=0.15)
RUNS = 3
FEWEST = 8  # rows that must have a feature for it to be stored
SOFTENING = np.float32(0.8)  # real posts are harder than written ones, so its scores are scaled down by this
NEURAL_PASSES, NEURAL_RATE, NEURAL_MADE_UP = 2, 1.5e-3, 600
FLAG = Schedule(passes=10, rate=0.06, dense_rate=0.01, dropout=0.3, blind_share=0.15)


def starter_reader(written: Sequence[WrittenPost], cache: Path | None = None) -> Reader:
    encoder = load_encoder(DEFAULT_ENCODER)
    vectors = vectors_of(encoder, [each.passage.text for each in written], cache)
    posts = [
        (ReadPost(each.passage, starter_dictionaries(), own), each) for each, own in zip(written, vectors, strict=True)
    ]
    described = describe_unseen([post for post, _ in posts], lambda seen: _tagger(posts[seen]))
    targets = list(map(_pair_targets, described, written))
    rows, flags = joined([each.rows for each in described]), np.concatenate([each.flags for each in targets])
    kinds = np.concatenate([each.kinds for each in targets])
    stated = taken(rows, np.asarray(flags.any(axis=1)))
    return Reader(
        _tagger(posts),
        _averaged(untrained_network(rows, len(CLASSES), hidden=48, common_from=120), rows, kinds),
        trained(untrained_network(stated, FLAGS, 16, common_from=80), stated, flags[flags.any(axis=1)], FLAG, FEWEST),
        probe_of(encoder),
    )


def _averaged(start: Network, rows: Rows, targets: Floats) -> Network:
    """Average runs that differ only in their order and dropout. That is steadier than one, and no larger."""
    mean = trained(start, rows, targets, KINDS, FEWEST)
    for run in range(1, RUNS):
        mean = part_way(mean, trained(start, rows, targets, KINDS, FEWEST, seed=run), 1 / (run + 1))
    return replace(mean, linear=SOFTENING * mean.linear, output=SOFTENING * mean.output)


def _tagger(posts: Sequence[tuple[ReadPost, WrittenPost]]) -> Network:
    tags = np.concatenate([tags_of(post, own.mentions) for post, own in posts])
    # With half of the plain words left out it finds more, and the next step can turn a mention down.
    kept = (tags > 0) | (np.random.default_rng(0).random(len(tags)) < 0.5)
    rows = taken(joined([token_rows(post) for post, _ in posts]), kept)
    targets = np.eye(TAGS, dtype=np.float32)[tags[kept]]
    return trained(untrained_network(rows, TAGS, hidden=64, common_from=30), rows, targets, TAGGER)


def neural_weights(written: Sequence[WrittenPost], cache: Path | None = None, progress: Progress = silent) -> bytes:
    require_extra("The neural reader")
    from medlabel.learning.reader.neural import NeuralPart

    batches = load_reader().described([each.passage for each in written], None, cache)
    labelled = [
        LabelledPost(each, _tag_targets(each.post, own), *_pair_targets(each, own))
        for each, own in zip(chain.from_iterable(batches), written, strict=True)
    ]
    neural = NeuralPart()
    neural.learn(labelled, NEURAL_PASSES, NEURAL_RATE, progress=progress)
    return neural.weights()


def _tag_targets(post: ReadPost, written: WrittenPost) -> Floats:
    return np.eye(TAGS, dtype=np.float32)[tags_of(post, written.mentions)]


def _pair_targets(each: Described, written: WrittenPost) -> PairTargets:
    return pair_targets(each.post, each.mentions, each.pairs, ReaderExample(written.passage, written.statements))


def _write(path: Path, weights: bytes) -> None:
    print(f"Wrote {path}, {path.write_bytes(weights) / 1e6:.1f} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neural", action="store_true", help="the neural reader's too, which takes far longer")
    options = parser.parse_args()
    with threadpool_limits(1):
        _write(STARTER_WEIGHTS, starter_reader(written_posts()).files()["weights.safetensors"])
    if options.neural:
        with progress_bar("Training the neural reader") as progress:
            _write(NEURAL_WEIGHTS, neural_weights(written_posts(NEURAL_MADE_UP), progress=progress))
