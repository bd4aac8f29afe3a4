"""What one mention, or one clause, says: the rules of polarity and intent."""

from collections.abc import Collection

from medlabel.learning.rules import cues
from medlabel.learning.rules.clauses import Around, Clause
from medlabel.learning.rules.denials import is_denied
from medlabel.learning.rules.kinds import Kind
from medlabel.text.spans import MODEL, Span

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


def kind_of(span: Span, around: Around, phrase: str, complaints: Collection[str]) -> Kind:
    """Judge a symptom or side effect by the signs around it."""
    around = _unlisted(around)
    before, absent = around.before, is_denied(around, phrase, complaints)
    if cues.NOT_HELPED.search(before):
        return Kind.NO_EFFECT
    if cues.INDICATED.search(before) or (cues.I_TAKE.match(around.after) and cues.FOR_IT.search(before)):
        return Kind.INDICATION
    if cues.FEARED.search(before):
        return Kind.NONE
    if span.label == "SD":
        return Kind.NONE if absent else _side_effect(around, phrase)
    # A model confuses the two classes, and "gave me" is the better evidence. A person's choice stands.
    if span.origin == MODEL and _caused(around):
        return Kind.NONE if absent else Kind.SIDE_EFFECT
    return _symptom(around, phrase, absent)


def _caused(around: Around) -> bool:
    came_on = cues.ON_THE_DRUG.match(around.after) and cues.CAME_ON.search(around.before)
    return bool(came_on or cues.CAUSED.search(around.before)) and not cues.EASED.match(around.after)


def _unlisted(around: Around) -> Around:
    """Part two mentions that look like a list, where one is a verb's object and the next has a verb of its own."""
    if cues.HAS_A_VERB.match(around.after) and (listed := cues.LISTED_AFTER_ONE.search(around.before)):
        return around._replace(before=f" ^ {listed[0].removeprefix(' EFFECT ')}")
    if cues.NEXT_ONE.match(around.after) and cues.HELPED.search(around.before):
        return around._replace(after="")
    return around


def _side_effect(around: Around, phrase: str) -> Kind:
    if cues.TREATED.search(around.before) and not cues.WISHED.search(around.before):
        return Kind.IMPROVED
    return Kind.BENEFIT if _welcome(around, phrase) else Kind.SIDE_EFFECT  # even if it has since gone


def _welcome(around: Around, phrase: str) -> bool:
    return bool(
        cues.WELCOME.match(around.after)
        or cues.WELCOME_LATER.match(around.wide_after)
        or cues.WELCOME_BEFORE.search(around.before)
        or cues.WELCOME_INSIDE.fullmatch(phrase)
        or (cues.WISHED_FOR.search(phrase) and cues.CONTENT.match(around.wide_after))
    )


def _symptom(around: Around, phrase: str, absent: bool) -> Kind:
    before, after = around.before, around.after
    if cues.NOT_WORSENED.search(before) or cues.UNCHANGED.match(after) or cues.NOT_THIS_ONE.search(around.wide_before):
        return Kind.NO_EFFECT
    if cues.MADE_SO.match(after) and cues.NOT_MADE.search(before):
        return Kind.NO_EFFECT
    if absent:
        return Kind.IMPROVED
    if cues.TAKEN_BECAUSE.search(around.wide_before):
        return Kind.INDICATION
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
