"""How one set of labels differs from another, for the history and for the message of a refused save."""

from collections.abc import Iterable
from dataclasses import dataclass

from annotate.models import Version
from medlabel.text.gold import Labelled, substance
from medlabel.text.statements import KINDS

NOTHING = Labelled((), ())
MOST_NAMED, MOST_CHARACTERS = 4, 40


@dataclass(frozen=True)
class Change:
    version: Version
    added: Labelled
    removed: Labelled
    first: bool  # there was no earlier version to compare it with


def lacking(held: Labelled, other: Labelled) -> Labelled:
    """Return the spans and statements of `other` that `held` lacks."""
    spans = {(span.mark, span.code) for span in held.spans}
    statements = {(substance(each), each.code) for each in held.statements or ()}
    return Labelled(
        [span for span in other.spans if (span.mark, span.code) not in spans],
        other.covers,
        [each for each in other.statements or () if (substance(each), each.code) not in statements],
    )


def are_alike(a: Labelled, b: Labelled) -> bool:
    """Tell whether the two say the same, wherever their labels came from."""
    same_scope = set(a.covers) == set(b.covers) and (a.statements is None) == (b.statements is None)
    return same_scope and not any(only.spans or only.statements for only in (lacking(a, b), lacking(b, a)))


def changes_of(versions: Iterable[Version]) -> list[Change]:
    """Compare each version with its author's one before. All adjudications count as one author's."""
    changes = []
    latest: dict[str | None, Labelled] = {}
    for version in versions:
        author = None if version.is_adjudication else version.annotator
        labels, before = version.labels, latest.get(author, NOTHING)
        changes.append(Change(version, lacking(before, labels), lacking(labels, before), author not in latest))
        if version.kind not in Version.UNAPPLIED:
            latest[author] = labels
    return changes


def in_words(text: str, added: Labelled, removed: Labelled) -> str:
    """Return words such as “adds “rash” (SD) and removes “itch” (SYM)”, or nothing if nothing differs."""
    parts = [
        f"{verb} {named}" for verb, labels in (("adds", added), ("removes", removed)) if (named := _named(text, labels))
    ]
    return " and ".join(parts)


def _named(text: str, labels: Labelled) -> str:
    def quoted(start: int, end: int) -> str:
        return f"“{text[start:end][:MOST_CHARACTERS]}{'…' if end - start > MOST_CHARACTERS else ''}”"

    names = [f"{quoted(span.start, span.end)} ({span.label})" for span in labels.spans]
    for each in labels.statements or ():
        names.append(f"{each.drug or 'unknown drug'} → {KINDS[each.kind]} → {quoted(each.start, each.end)}")
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
