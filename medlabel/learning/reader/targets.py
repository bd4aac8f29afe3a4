"""What labels say of each token and each pair, as the networks learn it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from medlabel.learning.reader.described import Described
from medlabel.learning.reader.examples import ReaderExample
from medlabel.learning.reader.gold_spans import bound
from medlabel.learning.reader.mentions import COMPLAINT, TREATMENT, VERDICT, Mentions, ReadPost, tags_of
from medlabel.learning.reader.network import Floats
from medlabel.learning.reader.pairs import Pair
from medlabel.text.classes import EFFECTS
from medlabel.text.drugs import drug_of
from medlabel.text.layers import layered_statements
from medlabel.text.statements import GROUP_OF, KINDS, OTHER, Statement

CLASSES = ("", *KINDS)  # of a pair; the first is no statement
FLAGS = 4  # someone else's counts 1, and stopped for it 2
_REPEAT = 0.3  # gold marks a statement's clearest mention, and the others are weaker evidence


class PairTargets(NamedTuple):
    kinds: Floats  # pair × class; a row of zeros teaches nothing
    flags: Floats


@dataclass(frozen=True)
class LabelledPost:
    """One post, with what its labels say of each token and pair."""

    described: Described
    tags: Floats
    kinds: Floats
    flags: Floats


def token_targets(post: ReadPost, example: ReaderExample, chances: Floats) -> Floats:
    """Statements mark only some of a post's mentions, so the other tokens keep the chances that they had."""
    gold, targets = example.passage.gold, chances.copy()
    said = _said(example)
    marked = [(each.start, each.end, VERDICT if each.overall else COMPLAINT) for each in said]
    marked += [(each.drug_start or 0, each.drug_end, TREATMENT) for each in said if each.drug_end]
    if gold:
        marked += [(*span.edges, COMPLAINT) for span in gold.spans if span.label in EFFECTS]
        marked += [(*span.edges, TREATMENT) for span in gold.spans if span.label == "D"]
        for labels, sort in ((("D",), TREATMENT), (EFFECTS, COMPLAINT)):
            if set(labels) <= set(gold.covers):
                targets[:, 0] += targets[:, sort : sort + 2].sum(axis=1)
                targets[:, sort : sort + 2] = 0
    tags = tags_of(post, marked)
    targets[tags > 0] = np.eye(targets.shape[1])[tags[tags > 0]]
    return targets


def pair_targets(
    post: ReadPost, mentions: Mentions, pairs: Sequence[Pair], example: ReaderExample, chances: Floats | None = None
) -> PairTargets:
    """Labels that only rule out some kinds need `chances`, by which the other kinds share the row."""
    targets = PairTargets(np.zeros((len(pairs), len(CLASSES)), np.float32), np.zeros((len(pairs), FLAGS), np.float32))
    if example.statements is not None:
        targets.kinds[:, 0] = 1
        _teach(targets, post, mentions, pairs, _said(example), whole=True)
        return targets
    gold = example.passage.gold
    if gold and "SD" in gold.covers and chances is not None:
        targets.kinds[:] = _without(chances, ["side_effect"])
        said = [each for each in bound(example.passage, [], post.dictionaries) if not each.overall]
        for statement in said:  # which of several drugs it belongs to is not known
            targets.kinds[_rows(post, mentions, pairs, statement, any_drug=True)] = 0
        _teach(targets, post, mentions, pairs, said, whole=False)
        targets.flags[:] = 0
    for check in example.checks:
        if check.seen and chances is not None:
            rows = _rows(post, mentions, pairs, check.seen, any_drug=not check.seen.drug)
            kinds = [kind for kind in KINDS if GROUP_OF[kind] == GROUP_OF[check.seen.kind]]
            targets.kinds[rows] = _without(chances[rows], kinds)
        _teach(targets, post, mentions, pairs, [check.right] if check.right else [], whole=False)
    return targets


def _said(example: ReaderExample) -> list[Statement]:
    """A person's checks outrank a language model's statements."""
    gold, read = (None, example.statements) if example.by_model else (example.statements, None)
    return layered_statements(example.passage.text, gold, example.checks, read or ())


def _without(chances: Floats, kinds: Sequence[str]) -> Floats:
    """Give the chances of these kinds to “no statement”."""
    result, columns = chances.copy(), [CLASSES.index(kind) for kind in kinds]
    result[:, 0] += result[:, columns].sum(axis=1)
    result[:, columns] = 0
    return result


def _teach(
    targets: PairTargets,
    post: ReadPost,
    mentions: Mentions,
    pairs: Sequence[Pair],
    statements: Sequence[Statement],
    whole: bool,
) -> None:
    said, repeated = np.zeros_like(targets.kinds), np.zeros_like(targets.kinds)
    for statement in statements:
        rows, column = _rows(post, mentions, pairs, statement), CLASSES.index(statement.kind)
        said[rows, column] = 1
        targets.flags[rows] = np.eye(FLAGS)[(statement.who == OTHER) + 2 * statement.stopped]
        names, words = _names(post, mentions, statement), post.text[statement.start : statement.end].lower()
        for row, pair in enumerate(pairs if whole else ()):
            if pair.drug in names and pair.effect.overall and statement.kind != "indication":
                targets.kinds[row] = 0  # gold leaves out a verdict that a specific statement makes needless
            elif pair.drug in names and not (statement.overall or pair.effect.overall):
                own = post.written(pair.effect.tokens).lower()
                repeated[row, column] += own in words or words in own
    for votes, weight in ((repeated, _REPEAT), (said, 1)):
        voted = votes.any(axis=1)
        targets.kinds[voted] = weight * votes[voted] / votes[voted].sum(axis=1, keepdims=True)


def _rows(
    post: ReadPost, mentions: Mentions, pairs: Sequence[Pair], statement: Statement, any_drug: bool = False
) -> list[int]:
    own, names = post.covering(statement.start, statement.end), _names(post, mentions, statement)
    return [
        row for row, pair in enumerate(pairs) if (any_drug or pair.drug in names) and _meet(own, pair.effect.tokens)
    ]


def _names(post: ReadPost, mentions: Mentions, statement: Statement) -> set[str]:
    """Return what the reader may call the statement's drug."""
    own = post.covering(statement.drug_start or 0, statement.drug_end or 0)
    return {drug_of(statement.drug), *(name for at, name in mentions.drugs.names.items() if _meet(at, own))}


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
