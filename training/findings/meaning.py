"""What one mention, or one clause, says: the rules of polarity and intent."""

from collections.abc import Collection

from annotate.text.spans import MODEL, Span
from training.findings import cues
from training.findings.clauses import Clause
from training.findings.denials import is_denied
from training.findings.kinds import Kind

# Words that are no P or N alone, and give a verdict in the right company.
_TELLING = frozenset(
    [
        "NOTHING",
        "work",
        "help",
        "effect",
        "difference",
        "change",
        "changed",
        "results",
        "anything",
        "much",
        "thing",
        "normal",
        "well",
    ]
)


def kind_of(span: Span, before: str, after: str, phrase: str, complaints: Collection[str]) -> Kind:
    """Judge a symptom or side effect by the signs around it."""
    absent = is_denied(before, after, phrase, complaints)
    if cues.NOT_HELPED.search(before):
        return Kind.NO_EFFECT
    if cues.INDICATED.search(before):
        return Kind.INDICATION
    if cues.FEARED.search(before):
        return Kind.NONE
    if span.label == "SD":
        return Kind.NONE if absent else _side_effect(before, after)
    # A model confuses the two classes, and "gave me" is the better evidence. A person's choice stands.
    if span.origin == MODEL and cues.CAUSED.search(before) and not cues.EASED.match(after):
        return Kind.NONE if absent else Kind.SIDE_EFFECT
    return _symptom(before, after, phrase, absent)


def _side_effect(before: str, after: str) -> Kind:
    if cues.TREATED.search(before) and not cues.WISHED.search(before):
        return Kind.IMPROVED
    if cues.WELCOME_BEFORE.search(before) or cues.WELCOME.match(after):
        return Kind.BENEFIT
    return Kind.SIDE_EFFECT  # even if it has since gone


def _symptom(before: str, after: str, phrase: str, absent: bool) -> Kind:
    if cues.NOT_WORSENED.search(before) or cues.UNCHANGED.match(after):
        return Kind.NO_EFFECT
    if absent:
        return Kind.IMPROVED
    if cues.WISHED.search(before):
        return Kind.NONE
    if cues.WORSENED_AFTER.match(after) or cues.WORSENED.search(before) or cues.WORSENED_INSIDE.search(f"{phrase} "):
        return Kind.WORSENED
    if cues.EASED.match(after) or cues.HELPED.search(before) or cues.LESSENED.search(before):
        return Kind.IMPROVED
    return Kind.NO_EFFECT if cues.STILL.search(before) else Kind.NONE


def verdict(clause: Clause) -> tuple[Kind, int] | None:
    """Return what the clause says of the drug as a whole, and the index of the word that says it."""
    for index, unit in enumerate(clause.units):
        telling = unit.sign.endswith(("/P", "/N")) or unit.sign in _TELLING
        if telling and (kind := _verdict(clause.before(index), f"{unit.sign} ", clause.after(index))):
            return kind, index
    return None


def _verdict(before: str, sign: str, after: str) -> Kind:
    if cues.DID_NOTHING.search(before + sign):
        return Kind.NO_EFFECT
    negated = bool(cues.NEGATED.search(before))
    if (cues.WISHED.search(before) and not negated) or cues.OTHER_SENSE.search(before + sign):
        return Kind.NONE
    if cues.FAILED.match(sign):
        return Kind.NONE if negated else Kind.NO_EFFECT
    if sign.endswith("/N "):
        worse = cues.WORSE.match(sign) or cues.FELT.search(before)
        return Kind.WORSENED if worse and not negated else Kind.NONE
    praised = sign.endswith("/P ") and (
        cues.OUTCOME.match(sign) or cues.FELT.search(before) or cues.JUDGED.search(before)
    )
    if praised or cues.PRAISE.match(sign + after) or cues.PRAISE_ENDS.search(before + sign):
        return Kind.NO_EFFECT if negated else Kind.IMPROVED
    return Kind.NO_EFFECT if negated and cues.EXPECTED.match(sign) else Kind.NONE
