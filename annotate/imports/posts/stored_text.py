"""Moving labels from a post's text as it is read today to its text as it was stored."""

from collections.abc import Sequence
from dataclasses import replace

from medlabel.formats.labels import flattened
from medlabel.formats.offsets import moved
from medlabel.formats.post_store import Labels
from medlabel.text.spans import P
from medlabel.text.statements import Check, Statement


def moved_labels(labels: Labels, text: str, stored: str) -> Labels:
    """Those whose words the stored text lacks are left out."""
    statements = labels.statements and _moved_statements(labels.statements, text, stored)
    return replace(labels, spans=flattened(stored, _moved(labels.spans, text, stored))[0], statements=statements)


def _moved(labels: Sequence[P], text: str, stored: str) -> list[P]:
    return [each for each in moved(labels, text, stored) if stored[each.start : each.end].strip()]


def _moved_statements(statements: Sequence[Statement], text: str, stored: str) -> list[Statement]:
    return [
        each if (each.drug_start or 0) < (each.drug_end or 0) else replace(each, drug_start=None, drug_end=None)
        for each in _moved(statements, text, stored)
    ]


def moved_check(check: Check, text: str, stored: str) -> Check | None:
    sides = [_moved_statements([side], text, stored) if side else [None] for side in (check.seen, check.right)]
    return Check(sides[0][0], sides[1][0]) if all(sides) else None
