"""Rebuild the starter reader's weights from the model-written posts: `python -m medlabel.learning.reader.starter`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from medlabel.learning.encoder import DEFAULT_ENCODER, load_encoder
from medlabel.learning.reader.examples import ReaderExample
from medlabel.learning.reader.mentions import TAGS, ReadPost, tags_of, token_rows
from medlabel.learning.reader.model import STARTER_WEIGHTS, Reader, describe, probe_of, vectors_of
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
from medlabel.learning.reader.targets import CLASSES, FLAGS, pair_targets
from medlabel.text.starter import starter_dictionaries

TAGGER = Schedule(passes=5, rate=0.1, dense_rate=0.02, dropout=0.2, blind_share=0.15)
KINDS = Schedule(passes=6, rate=0.015, dense_rate=0.01, dropout=0.5, blind_share=0.15)
RUNS = 3
FLAG = Schedule(passes=10, rate=0.06, dense_rate=0.01, dropout=0.3, blind_share=0.15)


def starter_reader(written: Sequence[WrittenPost], cache: Path | None = None) -> Reader:
    encoder = load_encoder(DEFAULT_ENCODER)
    vectors = vectors_of(encoder, [each.passage.text for each in written], cache)
    posts = [
        (ReadPost(each.passage, starter_dictionaries(), own), each) for each, own in zip(written, vectors, strict=True)
    ]
    # Each half is tagged by a tagger that has not seen it, so that the pairs have the mistakes of real use.
    parts, targets = [], []
    for seen, unseen in ((posts[::2], posts[1::2]), (posts[1::2], posts[::2])):
        described = describe(_tagger(seen), [post for post, _ in unseen])
        for each, (_, own) in zip(described, unseen, strict=True):
            parts.append(each.rows)
            targets.append(
                pair_targets(each.post, each.mentions, each.pairs, ReaderExample(own.passage, own.statements))
            )
    rows, flags = joined(parts), np.concatenate([each.flags for each in targets])
    kinds = np.concatenate([each.kinds for each in targets])
    stated = taken(rows, np.asarray(flags.any(axis=1)))
    return Reader(
        _tagger(posts),
        _averaged(untrained_network(rows, len(CLASSES), hidden=64, common_from=40), rows, kinds),
        trained(untrained_network(stated, FLAGS, hidden=16, common_from=40), stated, flags[flags.any(axis=1)], FLAG),
        probe_of(encoder),
    )


def _averaged(start: Network, rows: Rows, targets: Floats) -> Network:
    """Average runs that differ only in their order and dropout. That is steadier than one, and no larger."""
    mean = trained(start, rows, targets, KINDS)
    for run in range(1, RUNS):
        mean = part_way(mean, trained(start, rows, targets, KINDS, seed=run), 1 / (run + 1))
    return mean


def _tagger(posts: Sequence[tuple[ReadPost, WrittenPost]]) -> Network:
    tags = np.concatenate([tags_of(post, own.mentions) for post, own in posts])
    # With half of the plain words left out it finds more, and the next step can turn a mention down.
    kept = (tags > 0) | (np.random.default_rng(0).random(len(tags)) < 0.5)
    rows = taken(joined([token_rows(post) for post, _ in posts]), kept)
    targets = np.eye(TAGS, dtype=np.float32)[tags[kept]]
    return trained(untrained_network(rows, TAGS, hidden=64, common_from=30), rows, targets, TAGGER)


if __name__ == "__main__":
    with threadpool_limits(1):
        size = STARTER_WEIGHTS.write_bytes(starter_reader(written_posts()).files()["weights.safetensors"])
    print(f"Wrote {STARTER_WEIGHTS}, {size / 1e6:.1f} MB.")
