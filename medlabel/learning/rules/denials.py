"""Telling a denied complaint, “no nausea”, from a complaint that is a lack, “no appetite”."""

import re
from collections.abc import Collection

from medlabel.learning.rules import cues
from medlabel.learning.rules.clauses import Around
from medlabel.text.vocabulary import phrase_of

# What people want to have or do. To deny one is to complain.
_FACULTY = (
    r"(?:appetite|hunger|hungry|eat\w*|taste|smell|sleep|sleeping|slept|asleep|rest|energy|strength|stamina|balance"
    r"|libido|sex\w*|drive|desire|orgasm\w*|climax\w*|erections?|ejaculat\w*|arous\w*|periods?|bowel movements?"
    r"|motivat\w*|ambition|interest\w*|emotions?|feelings?|sensation|joy|pleasure|enjoy\w*|care|caring|patience|happy"
    r"|concentrat\w*|focus\w*|memory|remember\w*|think\w*|function\w*|control|walk\w*|breath\w*|myself|well|right)"
)
_ABILITY = "(?:see|hear|speak|talk|move|stand|walk|swallow|urinate|pee|breathe|eat|concentrate|focus|think|remember)"
_ONLY_FACULTY = re.compile(
    rf"(?:(?:an?|my|any|much|good|sense of|fall|stay|get) )*{_FACULTY}(?: {_FACULTY})*(?: (?:in|for|to|at) .*)?"
    f"|{_ABILITY}"
)
_HAS_FACULTY = re.compile(rf"\b{_FACULTY}\b")
# With one of these, a faculty is the name of a complaint again: "no trouble sleeping".
_TROUBLE = re.compile(
    r"\b(?:trouble|problems?|issues?|difficult\w*|loss|lost|lack|decreas\w*|increas\w*|reduc\w*|chang\w*|affect\w*"
    r"|effects?|impact\w*|impair\w*|imped\w*|interfer\w*|disturb\w*|dysfunction|suicid\w*)\b"
)
_OPENS_WITH_DENIAL = re.compile(
    r"(?:(?:do|does|did|have|has|had|is|was|am) )?(?:no|not|never|without|(?!can|could|won)\w+n't|didnt|dont|wasnt) "
    r"(?:(?:really|any|much|more|longer|as|so|a|the|have|had|feel|feeling|be|being|been|make|made|me|cause) )*(.+)"
)
_UNHARMED = re.compile(r"(?:not|n't|never) (?:been )?(?:affected|impaired|a problem|an issue)|^(?:can|could) still ")


def denies_itself(phrase: str, complaints: Collection[str]) -> bool:
    """Whether a span's own words deny a complaint, as when “no rash” is marked whole."""
    inside = _OPENS_WITH_DENIAL.fullmatch(phrase)
    if not inside:
        return bool(_UNHARMED.search(phrase))
    rest = inside[1]
    if phrase in complaints or rest.startswith("able "):
        return False
    return bool(_TROUBLE.search(rest)) or (not _HAS_FACULTY.search(rest) and _names_complaint(rest, complaints))


def is_denied(around: Around, phrase: str, complaints: Collection[str]) -> bool:
    before, after = around.before, around.after
    if denies_itself(phrase, complaints) or cues.DENIED_AFTER.match(after):
        return True
    if _ONLY_FACULTY.fullmatch(phrase) or _OPENS_WITH_DENIAL.match(phrase):
        return False
    listed = cues.DENIED_LIST.search(before) and cues.LIST_CLOSES.match(after)
    denied = listed or cues.DENIED.search(before) or cues.AVOIDED.search(before) or cues.DISOWNED.search(before)
    return bool(denied) and not (cues.UNTIL_NOW.match(around.wide_after) or cues.DENIED_TWICE.search(before))


def with_lack(before: str, phrase: str) -> str:
    """Return the complaint, where the span names only the faculty that is lacking: “no [appetite]”."""
    if not (_ONLY_FACULTY.fullmatch(phrase) and cues.LACKING.search(before)):
        return phrase
    return phrase_of(f"can't {phrase}" if re.fullmatch(_ABILITY, phrase) else f"no {phrase}")


def _names_complaint(phrase: str, complaints: Collection[str]) -> bool:
    words = phrase.split()[:8]
    return any(" ".join(words[first:last]) in complaints for last in range(len(words) + 1) for first in range(last))
