"""What a filter learns from. Importing this loads no heavy library."""

from typing import NamedTuple

from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span, filled
from medlabel.text.tokens import sentences, token_range, tokenise, words

REPORTING_KINDS = ("side_effect", "benefit")
_DENIALS = ("NG", "PRE")
_DENIAL_REACH = 3  # words between a denial and the side effect that it denies
_JOINERS = frozenset({",", "/", "or", "nor", "and"})
_CLAUSE_ENDS = frozenset({",", ";", "-", "but", "just", "only", "except", "than", "besides", "and", "because"})


class FilterExample(NamedTuple):
    text: str
    side_effect: bool


def reports_side_effect(text: str, gold: Labelled, dictionaries: Dictionaries) -> bool | None:
    """Return what a person's labels say, or None if they cover neither statements nor side effects."""
    if gold.statements is not None:
        return any(statement.kind in REPORTING_KINDS for statement in gold.statements)
    if "SD" not in gold.covers:
        return None
    if not any(span.label == "SD" for span in gold.spans):
        return False
    return _has_undenied_effect(text, filled(gold.spans, gold.covers, dictionaries.label(text, _DENIALS)))


def _has_undenied_effect(text: str, spans: list[Span]) -> bool:
    """“No nausea or cramps” has two SD spans, and reports nothing."""
    tokens = tokenise(text, spans)
    folded, openings = words(text, tokens), {sentence.start for sentence in sentences(text, tokens, spans)}
    denial, denied = None, None  # the token after the last denial, and after the last effect that it denied
    for span in spans:
        own = token_range(tokens, span)
        if span.label in _DENIALS:
            denial, denied = own.stop, None
        elif span.label == "SD":
            if (after := denied or denial) is None or not openings.isdisjoint(range(after, own.start + 1)):
                return True
            between = folded[after : own.start]
            listed = denied is not None and _JOINERS.issuperset(between)
            if not listed and (denied or len(between) > _DENIAL_REACH or not _CLAUSE_ENDS.isdisjoint(between)):
                return True
            denied = own.stop
    return False
