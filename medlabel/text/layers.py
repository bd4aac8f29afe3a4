"""The one layering of labels: a person's over a model's, and a model's over the dictionaries'."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from medlabel.text.classes import in_order
from medlabel.text.drugs import drug_of
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span, filled, overlaps
from medlabel.text.statements import COUNTING_THRESHOLD, GROUP_OF, Check, Statement
from medlabel.text.vocabulary import phrase_of

_DOUBTFUL = COUNTING_THRESHOLD - 0.01  # not counted, and among the first that the queue offers below the threshold


def layered_spans(layers: Iterable[Labelled | None]) -> list[Span]:
    """Take each class from the first layer that covers it, where a higher layer has left the words free."""
    spans: list[Span] = []
    covered: set[str] = set()
    for layer in filter(None, layers):
        spans = filled(spans, covered, layer.spans)
        covered.update(layer.covers)
    return spans


def layered_labels(upper: Labelled, lower: Labelled) -> Labelled:
    """Return the upper labels, with the lower ones for the classes and the statements that the upper do not cover."""
    statements = lower.statements if upper.statements is None else upper.statements
    return Labelled(layered_spans([upper, lower]), in_order([*upper.covers, *lower.covers]), statements)


def layered_statements(
    text: str, gold: Sequence[Statement] | None, checks: Sequence[Check], read: Sequence[Statement]
) -> list[Statement]:
    """Return what a post says: exactly its gold, or else what a model read with the checks, oldest first, over it."""
    if gold is not None:
        return list(gold)
    still_made = [any(each.counted and _says_the_same(each, check.seen) for each in read) for check in checks]
    result = []
    for each in read:
        deciding = [check for check, made in zip(checks, still_made, strict=True) if is_decided(each, check, made)]
        if all(_is_neighbour(each, check, read) for check in deciding):
            doubted = deciding or any(_repeats_a_mistake(text, each, check) for check in checks)
            result.append(replace(each, confidence=_DOUBTFUL) if doubted else each)
    decided: list[Statement] = []
    for check in checks:
        decided = [each for each in decided if each.claim not in (s.claim for s in (check.seen, check.right) if s)]
        if check.right:
            decided.append(replace(check.right, confidence=1.0))
    return sorted([*result, *decided], key=lambda each: each.claim)


def is_decided(read: Statement, check: Check, still_made: bool = False) -> bool:
    """Tell whether the check speaks for a model's statement. It hangs on the words, wherever a model puts the edges.

    `still_made` says that the model counts the checked statement too, with those edges or others.
    """
    seen, sides = check.seen, [own for own in (check.seen, check.right) if own]
    if still_made and read.counted:
        # Another statement in the same words is then a second one, if it says something else: "helped, then failed".
        return any(_says_the_same(read, own) for own in sides)
    if seen and not check.right and not seen.counted and GROUP_OF.get(seen.kind) != GROUP_OF.get(read.kind):
        return False  # rejecting a doubtful guess at the kind leaves the other kinds alone
    # To reject words that were linked to no drug is to say that they report nothing, whichever drug a model gives them.
    any_drug = not read.drug or (check.right is None and seen is not None and not seen.drug)
    return any(overlaps(read, own) and (any_drug or _same_drug(read, own)) for own in sides)


def _says_the_same(read: Statement, own: Statement | None) -> bool:
    """Tell whether they differ only in their edges, as “nausea” and “nausea at night”, or in kinds of one group."""
    if own is None or not overlaps(read, own) or GROUP_OF.get(read.kind) != GROUP_OF.get(own.kind):
        return False
    return not read.drug or _same_drug(read, own)


def _is_neighbour(statement: Statement, check: Check, read: Sequence[Statement]) -> bool:
    """Tell whether the model counts it in other words than the checked statement, which it makes as well.

    It is then only doubted, since it may be a second effect: “numbness and pain” beside “pain”.
    """
    edges = [(own.start, own.end) for own in (check.seen, check.right) if own]
    if not (statement.counted and check.seen) or (statement.start, statement.end) in edges:
        return False
    return any(each.claim == check.seen.claim for each in read)


def _repeats_a_mistake(text: str, read: Statement, check: Check) -> bool:
    """Tell whether the model counts, elsewhere in the post, the very thing that the check found wrong.

    Left counted, it would keep the post in that finding. It is only doubted, since words can be meant twice over.
    """
    seen, right = check.seen, check.right
    if not (seen and seen.counted and read.counted) or overlaps(read, seen):
        return False
    if right and _same_drug(right, seen) and right.kind in (seen.kind, read.kind):
        return False
    same_words = phrase_of(text[read.start : read.end]) == phrase_of(text[seen.start : seen.end])
    return same_words and GROUP_OF.get(read.kind) == GROUP_OF.get(seen.kind) and _same_drug(read, seen)


def _same_drug(one: Statement, other: Statement) -> bool:
    """Models name a drug differently, “allo” or “allopurinol”, so the words that name it count too."""
    if (one.drug_start or 0) < (other.drug_end or 0) and (other.drug_start or 0) < (one.drug_end or 0):
        return True
    return one.drug.casefold() == other.drug.casefold() or drug_of(one.drug) == drug_of(other.drug)
