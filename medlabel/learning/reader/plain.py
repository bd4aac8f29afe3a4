"""The plain reading of a mention: what the cues right beside it say, as in “didn't help my tremor”.

It has two uses. Where a person has marked the spans, it gives their statements. Elsewhere it is a feature, and the
reader learns how far to trust it. The patterns read signs: a word's cue, or else the word, each followed by a space.
"""

import re
from typing import NamedTuple

from medlabel.learning.reader.words import EFFECT, Units, Words

_REACH = 14  # units; no cue works from further away
_DRUG = "(?:DRUG|THISDRUG|MEDS|IT)"
_DENIAL = "(?:NOT|NO|CANT)"
_ITEMS = "(?:(?:BAD |HIS )*EFFECT (?:, |AND |OR )+)*"
_OBJECT = (
    rf"(?:(?:WITH|FOR|FROM|ON|in|to|at|against|out|up|ME|HE|HIS|WHICH|BAD|GOOD|DRUG|SYMPTOMS) )*{_ITEMS}(?:BAD )?$"
)
_VERB = (
    rf"(?:(?:, |AND |OR )+(?:HIS )?EFFECT )*(?:(?:SYMPTOMS|levels?|(?:ON|WITH|SINCE) (?:START )?{_DRUG}|in \w+) )?"
    r"(?:(?:BE|HAVE|DO|NOW|FEEL|THINK|MORE|START|NOTICE|AND|to|way|far|[a-z]+ly) )*"
)
_USED = f"(?:TAKE|START|TRIED|TRY|ON|{_DRUG})"
_EASES = "(?:HELP|WORK|WORKS|BETTER|LESS|GONE)"
_HAVING = r"(?:(?:HAVE|NOTICE|FEEL|BE|CAUSE|MAKE|ME|HE|BAD|MORE|SAY|IT|single|real|further|new|signs?|like|as) )*"


class Pattern(NamedTuple):
    reading: str
    before: str = ""  # must reach the mention
    after: str = ""  # must start at it


# The first that fits is the reading.
_PATTERNS = (
    Pattern("new", "CANT STOP $"),
    Pattern("not helped", rf"(?:{_DENIAL}|FAIL) (?:\S+ ){{0,2}}(?:{_EASES}|CHANGE|STOP|DO|CAUSE(?= HIS)) {_OBJECT}"),
    Pattern("not helped", rf"(?:NOTHING|FAIL|DO) (?:to \S+ |FOR |WITH |ON |to ){_OBJECT}"),
    Pattern("not helped", rf"{_EASES} .*EFFECT .*(?:BUT|,) NOT {_OBJECT}"),
    Pattern("not helped", rf"{_DENIAL} MAKE {_OBJECT}", f"{_VERB}(?:BETTER|WORSE|GONE) "),
    Pattern("not helped", after=rf"{_VERB}(?:{_DENIAL} (?:(?:BE|HAVE|WHICH) )*(?:{_EASES}|SWITCH|CHANGE)|CHANGE) "),
    Pattern("welcome", r"(?:BONUS|GOOD SIDE|\^ GOOD WITH) (?:(?:SIDE|BE|WHICH|DRUG|I|HAVE|[:,-]) )*$"),
    Pattern("welcome", after=r"(?:(?!EFFECT|BUT)\S+ ){0,4}?WHICH (?:BE |I |HAVE )*(?:GOOD|needed) "),
    Pattern("welcome", after=r"(?:(?!EFFECT|BUT)\S+ ){0,4}?BONUS (?!SIDE BE)"),
    Pattern("welcome", after=r"(?:, )?(?:BUT WHICH (?:BE )?GOOD |AND I (?:BE )?GOOD about )"),
    Pattern("helped", rf"(?<!to )(?<!FOR )(?:{_EASES}|STOP(?<!CANT STOP)(?<!NOT STOP)|NOMORE) (?:HAVE )?{_OBJECT}"),
    Pattern("helped", rf"(?:GOOD|CHANGE) (?:MEDS |job )?(?:FOR|at|in|ON) {_OBJECT}"),
    Pattern("helped", rf"(?:THINK|START) to {_EASES} {_OBJECT}"),
    Pattern("taken for", rf"{_USED} (?:\S+ ){{0,6}}(?:FOR|TREAT|to (?:HELP|LESS|STOP)) {_OBJECT}"),
    Pattern("taken for", rf"(?:TAKE|START) {_DRUG} DUE {_OBJECT}"),
    Pattern("taken for", r"\^ FOR $", "(?:, )?(?:I|HE) (?:BE )?(?:TAKE|START) "),
    Pattern("new", rf"{_DENIAL} {_HAVING}{_ITEMS}$", r"(?:\S+ ){0,3}(?:UNTIL|BEFORE) "),
    Pattern("new", rf"{_DENIAL} (?:\S+ ){{1,4}}NO $"),
    Pattern("absent", rf"{_DENIAL} {_HAVING}(?:(?:SIDE|PROBLEM) (?:WITH |like )?)?(?:{_ITEMS}EFFECT (?:, )?OR )?$"),
    Pattern("absent", rf"{_DENIAL} {_HAVING}{_ITEMS}$", "(?:, EFFECT )*(?:, )?OR "),
    Pattern("absent", after=rf"{_VERB}NOT (?:BE )*PROBLEM |(?:\? |: |- )(?:NO|NOT|nope) (?:at )?(?:[.!] |$)"),
    Pattern("worse", rf"(?:WORSE|MORE) (?:HIS |in )?{_ITEMS}$"),
    Pattern("worse", after=f"{_VERB}(?:WORSE|MORE|(?<=HAVE )BAD) (?!EFFECT)"),
    Pattern("eased", after=f"{_VERB}(?:BETTER|LESS|GONE|HELP|STOP|(?<=BE )GOOD|NOT as BAD) (?!EFFECT|TAKE|{_DRUG})"),
    Pattern("caused", rf"(?:CAUSE|MAKE) (?:(?:ME|HE|HIS|to|BE|NOTICE|FEEL|HAVE|BAD|WITH|like) )*{_ITEMS}(?:BAD )?$"),
    Pattern("caused", rf"SIDE (?:\S+ ){{0,5}}(?:BE|:|-|like|as|includ\w+) {_ITEMS}(?:BAD )?$"),
    Pattern("caused", after=rf"(?:\S+ ){{0,4}}(?:(?:FROM|DUE|CAUSE by) (?:TAKE )?{_DRUG}|SIDE) "),
    Pattern("stopped for", rf"(?:STOP|SWITCH) (?:\S+ ){{0,4}}DUE {_OBJECT}"),
    Pattern("still", rf"STILL (?:(?:HAVE|FEEL|NOTICE|BAD|I|WITH|ILL|BE|to) )*{_ITEMS}$"),
    Pattern("still", after=f"{_VERB}(?:STILL|BACK) "),
    Pattern("came on", after=rf"{_VERB}(?:WHEN )?(?:ON|SINCE|TAKE) (?:(?:I|HE|START|TAKE) )*{_DRUG} "),
    Pattern("came on", rf"(?:NOTICE|START) (?:(?:HAVE|FEEL|BAD|to) )*{_ITEMS}$"),
)  # fmt: skip
_COMPILED = [(each.reading, re.compile(each.before), re.compile(each.after)) for each in _PATTERNS]
_DOUBTS = {
    "feared": re.compile(r"(?:FEAR|HEARD|PEOPLE) (?:(?!(?:AND|,) (?:NOW )?I )\S+ ){0,9}$"),
    "wished": re.compile(r"(?:HOPE|IF|PLAN|MAY) (?:(?!(?:AND|,) I )\S+ ){0,6}$"),
    "asked": re.compile(r"(?:ANYONE|\^ (?:DO|MAY|WH|BE)) .*$"),
}
_VERDICTS = {
    "no_effect": rf"(?:{_DENIAL}|NOTHING) (?:(?:HAVE|BE|FEEL|NOTICE|THINK|to|MAKE|real) )*"
    rf"(?:HELP|WORKS?|BETTER|CHANGE) |DO NOTHING |{_DENIAL} DO NOTHING |FAIL ",
    "worsened": "(?:FEEL|ME|things|SYMPTOMS) (?:BE |HAVE )*WORSE ",
    "improved": rf"(?:{_DRUG}|\^|WHICH) (?:(?:HAVE|BE|DO|THINK|to|STILL) )*(?:HELP |WORK (?:GOOD |FOR ME |[.!,] |$))"
    r"|(?:FEEL|DO) (?:BETTER|GOOD) ",
}
_VERDICT = re.compile("|".join(f"(?P<{kind}>(?<!\\S)(?:{pattern}))" for kind, pattern in _VERDICTS.items()))
_NO_VERDICT = frozenset({"", "DRUG", "THISDRUG", "MEDS", "IT", "WHICH", "FOR", "ME"})
# What people want to have or do. To deny one is to complain: “no appetite”.
_FACULTY = re.compile(
    r"\b(?:appetite|hunger|hungry|eat\w*|taste|smell|a?sleep|sleeping|slept|rest|energy|strength|stamina|balance|libido"
    r"|sex\w*|drive|desire|orgasm\w*|climax\w*|erections?|ejaculat\w*|arous\w*|periods?|bowel|motivat\w*|ambition"
    r"|interest\w*|emotions?|feelings?|sensation|joy|pleasure|enjoy\w*|care|caring|patience|happy|concentrat\w*|focus\w*"
    r"|memory|remember\w*|think\w*|function\w*|control|walk\w*|breath\w*|myself|well|right|see|hear|speak|talk|move"
    r"|stand|swallow|urinate|pee|able)\b"
)
# With one of these, a faculty is the name of a complaint again: “no trouble sleeping”.
_TROUBLE = re.compile(
    r"\b(?:trouble|problem|issue|difficult|loss|lost|lack|decreas|increas|reduc|chang|affect|effect|impa|interfer"
    r"|disturb|dysfunction|suicid|short)"
)
_CLAUSE_START = re.compile(r".*(?:BUT|;) (?!NOT )")


class PlainReading(NamedTuple):
    reading: str  # blank if no pattern fits
    doubt: str  # feared, wished or asked, if the clause does not assert it


def plain_reading(units: Units, own: range) -> PlainReading:
    """Read the mention that fills these units."""
    before, after = _sides(units, own)
    reading = next((name for name, left, right in _COMPILED if right.match(after) and left.search(before)), "")
    return PlainReading(reading, _doubt(before, after))


def is_lack(post: Words, own: range) -> bool:
    """Whether a denial of these words is itself a complaint, as in “no appetite”."""
    phrase = post.phrase(own)
    return post.cues[own.start] == "CANT" or (bool(_FACULTY.search(phrase)) and not _TROUBLE.search(phrase))


def plain_verdicts(units: Units, sentence: range) -> list[tuple[range, str]]:
    """Return the tokens and the kind of each verdict among these units, such as “hardly works”."""
    signs = " ".join(["^", *units.signs[sentence.start : sentence.stop], ""])
    verdicts = []
    for match in _VERDICT.finditer(signs):
        first = sentence.start + signs.count(" ", 0, match.start()) - 1
        own = range(max(first, sentence.start), first + match[0].count(" "))
        cues = [units.units[at] for at in own if units.units[at].cue not in _NO_VERDICT]
        if not _doubt(*_sides(units, own)):
            verdicts.append(
                (range(cues[0].token, cues[-1].token + cues[-1].word.count("_") + 1), match.lastgroup or "")
            )
    return verdicts


def _doubt(before: str, after: str) -> str:
    clause = _CLAUSE_START.sub("^ ", before)
    doubt = next((name for name, pattern in _DOUBTS.items() if pattern.search(clause)), "")
    return "" if doubt == "asked" and "? " not in after and "ANYONE" not in clause else doubt


def _sides(units: Units, own: range) -> tuple[str, str]:
    sentence = units.sentences[units.units[own.start].sentence]
    first, last = max(own.start - _REACH, sentence.start), min(own.stop + _REACH, sentence.stop)
    if units.signs[own.stop : last] == ["?"]:  # the answer belongs to it: “Nausea? No.”
        last = min(last + 3, len(units.signs))
    listed = units.signs[max(own.start - 2, first) : own.start] == [EFFECT, ","]
    if listed and units.signs[own.stop : own.stop + 1] == ["BE"]:  # it has a verb of its own, and is no list's item
        return "^ ", " ".join([*units.signs[own.stop : last], ""])
    before = ["^"] * (first == sentence.start) + units.signs[first : own.start]
    return " ".join([*before, ""]), " ".join([*units.signs[own.stop : last], ""])
