"""Teaching the starter reader a project's statements, checks and spans."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.reader.examples import READERS, Passage, ReaderExample
from medlabel.learning.reader.mentions import token_rows
from medlabel.learning.reader.model import Described, Reader, load_reader
from medlabel.learning.reader.network import Floats, Network, Rows, Schedule, joined, part_way, taken, trained
from medlabel.learning.reader.questions import Question, question_of
from medlabel.learning.reader.starter.examples import written_posts
from medlabel.learning.reader.targets import pair_targets, token_targets
from medlabel.progress import Progress, silent, stage
from medlabel.text.dictionary import Dictionaries

TAGGER = Schedule(passes=3, rate=0.06, dense_rate=0.005, dropout=0.2, caution=4, blind_share=0.15)
KINDS = Schedule(passes=8, rate=0.012, dense_rate=0.005, dropout=0.4, caution=4, blind_share=0.1)
FLAGS = Schedule(passes=4, rate=0.03, dense_rate=0.005, dropout=0.3, caution=4, blind_share=0.1)
# Training holds every token's vector, so the text that it takes is bounded.
MOST_CHARACTERS, MOST_POOL_CHARACTERS = 1_000_000, 300_000
# Gold marks only a statement's clearest mention, so at full weight the other pairs would make it too unsure.
UNSAID_WEIGHT = 0.75
MOST_WRITTEN_QUESTIONS = 4500
MOST_OWN_QUESTIONS = 10_000
HALF_TRUST = 80  # posts
BY_MODEL_WEIGHT = 0.5
POOL_WEIGHT = 0.15


class _LabelledPost(NamedTuple):
    """One post, with what its labels say of each token and pair."""

    described: Described
    tags: Floats
    kinds: Floats
    flags: Floats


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
    if kind == "neural":
        require_extra("The neural reader")
    first = stage(progress, 0, 0.03) if kind == "neural" else progress
    starter, chosen = load_reader(), _chosen(examples)
    labelled = _labelled(starter, chosen, dictionaries, cache, stage(first, 0, 0.4))
    reader = _taught(starter, labelled, stage(first, 0.4, 0.5))
    if pool and labelled:
        guessed = _guessed(reader, pool, dictionaries, stage(first, 0.5, 0.9))
        reader = replace(reader, kinds=_kinds(starter, [*labelled, *guessed], _trust(labelled), stage(first, 0.9, 1)))
    if kind == "neural":
        reader = _with_second_reading(reader, labelled, stage(progress, 0.03, 1))
    progress(1)
    return load_reader(reader.files())  # as it will be stored, so that it reads the same before and after


def _chosen(examples: Sequence[ReaderExample]) -> list[ReaderExample]:
    """Keep those that teach something: a person's statements and checks first, and spans alone last."""
    useful = [each for each in examples if each.statements is not None or each.checks or each.passage.gold]
    useful.sort(key=lambda each: (each.statements is None and not each.checks, each.by_model))
    return next(text_batches(useful, lambda each: each.passage.text, MOST_CHARACTERS), [])


def _labelled(
    reader: Reader,
    examples: Sequence[ReaderExample],
    dictionaries: Dictionaries | None,
    cache: Path | None,
    progress: Progress,
) -> list[_LabelledPost]:
    labelled: list[_LabelledPost] = []
    # A post is described without its spans, as most of those that the reader will meet have none.
    for batch in reader.described([replace(each.passage, gold=None) for each in examples], dictionaries, cache):
        for each, chances in zip(batch, _chances(reader, batch), strict=True):
            example = examples[len(labelled)]
            kinds, flags = pair_targets(each.post, each.mentions, each.pairs, example, chances)
            if example.statements is not None:
                kinds[:, 0] *= UNSAID_WEIGHT
            weight = np.float32(BY_MODEL_WEIGHT if example.by_model else 1)
            tags = token_targets(each.post, example, each.tags)
            labelled.append(_LabelledPost(each, weight * tags, weight * kinds, weight * flags))
        progress(len(labelled) / len(examples))
    return labelled


def _chances(reader: Reader, batch: Sequence[Described]) -> list[Floats]:
    chances = reader.kinds.probabilities(joined([each.rows for each in batch]))
    return np.split(chances, np.cumsum([len(each.pairs) for each in batch])[:-1])


def _trust(labelled: Sequence[_LabelledPost]) -> float:
    """Return how far to follow the labels. A few posts are a poor sample, and would make the reader worse than none."""
    posts = sum(min(float(each.kinds.sum()), 1) for each in labelled)
    return posts / (posts + HALF_TRUST)


def _taught(starter: Reader, labelled: Sequence[_LabelledPost], progress: Progress) -> Reader:
    if not labelled:
        return starter
    trust, tags = _trust(labelled), [each.tags for each in labelled]
    for own in (own[::2] for own in tags):  # a token that plainly is no mention has little to teach
        own[own[:, 0] > 0.97 * own.sum(axis=1)] = 0
    tokens, flags = [token_rows(each.described.post) for each in labelled], [each.flags for each in labelled]
    return replace(
        starter,
        tagger=_trained(starter.tagger, tokens, tags, TAGGER, trust, stage(progress, 0, 0.5)),
        kinds=_kinds(starter, labelled, trust, stage(progress, 0.5, 1)),
        flags=_trained(starter.flags, [each.described.rows for each in labelled], flags, FLAGS, trust),
    )


def _kinds(starter: Reader, labelled: Sequence[_LabelledPost], trust: float, progress: Progress) -> Network:
    rows = [each.described.rows for each in labelled]
    return _trained(starter.kinds, rows, [each.kinds for each in labelled], KINDS, trust, progress)


def _trained(
    start: Network,
    rows: Sequence[Rows],
    targets: Sequence[Floats],
    schedule: Schedule,
    trust: float,
    progress: Progress = silent,
) -> Network:
    teaching = joined([taken(own, wanted.sum(axis=1) > 0) for own, wanted in zip(rows, targets, strict=True)])
    wanted = np.concatenate(targets)
    end = trained(start, teaching, wanted[wanted.any(axis=1)], schedule, progress=progress)
    return part_way(start, end, trust)


def _guessed(
    reader: Reader, pool: Sequence[Passage], dictionaries: Dictionaries | None, progress: Progress
) -> list[_LabelledPost]:
    """Label a sample of the pool with the reader's own chances.

    Learning them under dropout ties the pool's words and turns of phrase to the cues that it already knows.
    """
    shuffled, labelled = random.Random(0).sample(list(pool), len(pool)), []
    sample = next(text_batches(shuffled, lambda each: each.text, MOST_POOL_CHARACTERS))
    for batch in reader.described(sample, dictionaries, None):
        for each, chances in zip(batch, _chances(reader, batch), strict=True):
            labelled.append(_LabelledPost(each, each.tags, np.float32(POOL_WEIGHT) * chances, chances[:0]))
        progress(len(labelled) / len(sample))
    return labelled


def _with_second_reading(reader: Reader, labelled: Sequence[_LabelledPost], progress: Progress) -> Reader:
    from medlabel.learning.reader.second_reading import train_second_reading

    starter = load_reader()
    examples = [ReaderExample(each.passage, each.statements) for each in written_posts(made_up=200)]
    written = _questions(starter, _labelled(starter, examples, None, None, stage(progress, 0, 0.03)), 0.2)
    written = random.Random(0).sample(written, min(len(written), MOST_WRITTEN_QUESTIONS))
    own = _questions(starter, labelled, 0.06)[:MOST_OWN_QUESTIONS]
    # With few labels the last pass would be all that it remembers, so they are mixed in with the others.
    passes = [written, own, own] if len(own) >= 500 else [[*written, *own, *own]]
    return replace(reader, second=train_second_reading(passes, progress=stage(progress, 0.03, 1)))


def _questions(starter: Reader, labelled: Sequence[_LabelledPost], tempting: float) -> list[tuple[Question, Floats]]:
    """Return the pairs that are statements, and those that the starter takes for one with at least that chance."""
    return [
        (question_of(each.described.post, pair), target)
        for each in labelled
        for pair, target, chances in zip(
            each.described.pairs, each.kinds, _chances(starter, [each.described])[0], strict=True
        )
        if target.any() and (target[1:].sum() > 0.45 or chances[0] < 1 - tempting)
    ]
