"""Teaching the starter reader a project's statements, checks and spans."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from medlabel.batches import first_batch
from medlabel.errors import UserError
from medlabel.learning.reader.described import Described, describe_unseen
from medlabel.learning.reader.examples import READERS, Passage, ReaderExample
from medlabel.learning.reader.mentions import token_rows
from medlabel.learning.reader.model import Reader, load_reader, with_neural
from medlabel.learning.reader.network import Floats, Network, Rows, Schedule, joined, part_way, taken, trained
from medlabel.learning.reader.targets import LabelledPost, pair_targets, token_targets
from medlabel.progress import Progress, silent, stage
from medlabel.text.dictionary import Dictionaries

TAGGER = Schedule(passes=4, rate=0.15, dense_rate=0.01, dropout=0.2, caution=4, blind_share=0.15)
KINDS = Schedule(passes=16, rate=0.007, dense_rate=0.012, dropout=0.4, caution=4, blind_share=0.1)
FLAGS = Schedule(passes=4, rate=0.03, dense_rate=0.005, dropout=0.3, caution=4, blind_share=0.1)
# Training holds every token's vector, so the text that it takes is bounded.
MOST_CHARACTERS, MOST_POOL_CHARACTERS = 1_000_000, 300_000
# Gold marks only a statement's clearest mention, so at full weight the other pairs would make it too unsure.
UNSAID_WEIGHT = 0.7
NEURAL_PASSES, NEURAL_RATE = 3, 8e-4
HALF_TRUST = 120  # statements; a post that has none counts as one
BY_MODEL_WEIGHT = 0.5
POOL_WEIGHT = 0.15
UNTAUGHT_WEIGHT = 0.3


def train_reader(
    examples: Sequence[ReaderExample],
    pool: Sequence[Passage] = (),
    kind: str = "default",
    dictionaries: Dictionaries | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Reader:
    """Go on from the starter with these examples. With a pool, it also self-trains."""
    if kind not in READERS:
        raise UserError(f"“{kind}” is not a reader. Use {' or '.join(READERS)}.")
    starter = with_neural(load_reader()) if kind == "neural" else load_reader()
    if not (chosen := _chosen(examples)):
        return starter
    # Where each step ends: reading the posts, the neural part, and the small networks. The pool takes the rest.
    read, tuned, taught = (0.15, 0.8, 0.82) if starter.neural else (0.3, 0.3, 0.6)
    labelled: list[LabelledPost] = []
    # A post is described without its spans, as most of those that the reader will meet have none.
    for batch in starter.described([replace(each.passage, gold=None) for each in chosen], dictionaries, cache):
        labelled += _labelled(starter, batch, chosen[len(labelled) : len(labelled) + len(batch)])
        progress(read * len(labelled) / len(chosen))
    trust = _trust(labelled)
    if starter.neural:
        starter.neural.learn(labelled, NEURAL_PASSES, NEURAL_RATE, trust, stage(progress, read, tuned))
    tagger = _tagger(starter, labelled, trust)
    posts = [each.described.post for each in labelled]
    labelled = _labelled(starter, describe_unseen(posts, lambda seen: _tagger(starter, labelled[seen], trust)), chosen)
    flags = _trained(starter.flags, [(each.described.rows, each.flags) for each in labelled], FLAGS, trust)
    labelled = _anchored(starter, labelled)
    kinds = _kinds(starter, labelled, trust, stage(progress, tuned, taught))
    reader = replace(starter, tagger=tagger, kinds=kinds, flags=flags)
    if pool:
        guessed = _guessed(reader, pool, dictionaries, stage(progress, taught, 0.9))
        reader = replace(reader, kinds=_kinds(starter, [*labelled, *guessed], trust, stage(progress, 0.9, 1)))
    progress(1)
    # Rounded as it will be stored, it reads the same before and after. The neural part is so already.
    return replace(load_reader(replace(reader, neural=None).files()), neural=reader.neural)


def _chosen(examples: Sequence[ReaderExample]) -> list[ReaderExample]:
    """Keep those that teach something: a person's statements and checks first, and spans alone last."""
    useful = [each for each in examples if each.statements is not None or each.checks or each.passage.gold]
    useful.sort(key=lambda each: (each.statements is None and not each.checks, each.by_model))
    return first_batch(useful, lambda each: each.passage.text, MOST_CHARACTERS)


def _labelled(reader: Reader, batch: Sequence[Described], examples: Sequence[ReaderExample]) -> list[LabelledPost]:
    labelled = []
    for each, chances, example in zip(batch, reader.kind_chances(batch), examples, strict=True):
        kinds, flags = pair_targets(each.post, each.mentions, each.pairs, example, chances)
        if example.statements is not None:
            kinds[:, 0] *= UNSAID_WEIGHT
        weight = np.float32(BY_MODEL_WEIGHT if example.by_model else 1)
        tags = token_targets(each.post, example, each.tags)
        labelled.append(LabelledPost(each, weight * tags, weight * kinds, weight * flags))
    return labelled


def _anchored(starter: Reader, labelled: Sequence[LabelledPost]) -> list[LabelledPost]:
    """Have the pairs that no label speaks of keep their chances.

    People check what the reader counts. Learnt alone, those few likely pairs would make every pair likelier.
    """
    chances = starter.kind_chances([each.described for each in labelled])
    return [
        replace(each, kinds=np.where(each.kinds.any(axis=1, keepdims=True), each.kinds, UNTAUGHT_WEIGHT * own))
        for each, own in zip(labelled, chances, strict=True)
    ]


def _trust(labelled: Sequence[LabelledPost]) -> float:
    """Return how far to follow the labels. A few posts are a poor sample, and would make the reader worse than none."""
    said = sum(max(float(each.kinds[:, 1:].sum()), min(float(each.kinds.sum()), 1)) for each in labelled)
    return said / (said + HALF_TRUST)


def _tagger(starter: Reader, labelled: Sequence[LabelledPost], trust: float) -> Network:
    return _trained(starter.tagger, [(token_rows(each.described.post), each.tags) for each in labelled], TAGGER, trust)


def _kinds(starter: Reader, labelled: Sequence[LabelledPost], trust: float, progress: Progress) -> Network:
    return _trained(starter.kinds, [(each.described.rows, each.kinds) for each in labelled], KINDS, trust, progress)


def _trained(
    start: Network, posts: Sequence[tuple[Rows, Floats]], schedule: Schedule, trust: float, progress: Progress = silent
) -> Network:
    """Each post gives its rows and their targets."""
    if not posts:
        return start
    teaching = joined([taken(rows, targets.sum(axis=1) > 0) for rows, targets in posts])
    wanted = np.concatenate([targets for _, targets in posts])
    end = trained(start, teaching, wanted[wanted.any(axis=1)], schedule, progress=progress)
    return part_way(start, end, trust)


def _guessed(
    reader: Reader, pool: Sequence[Passage], dictionaries: Dictionaries | None, progress: Progress
) -> list[LabelledPost]:
    """Label a sample of the pool with the reader's own chances.

    Learning them under dropout ties the pool's words and turns of phrase to the cues that it already knows.
    """
    shuffled, labelled = random.Random(0).sample(list(pool), len(pool)), []
    sample = first_batch(shuffled, lambda each: each.text, MOST_POOL_CHARACTERS)
    for batch in reader.described(sample, dictionaries, None):
        for each, chances in zip(batch, reader.kind_chances(batch), strict=True):
            labelled.append(LabelledPost(each, each.tags, np.float32(POOL_WEIGHT) * chances, chances[:0]))
        progress(len(labelled) / len(sample))
    return labelled
