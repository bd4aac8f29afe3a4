"""Finding people's names, street addresses and birth dates where the text signals them.

A capital alone says little, since patients write "saw my Dr. Switched to Yasmin". So a name needs a cue, such as a
title, a relative or a sign-off, and must be no common word, drug or illness.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from medlabel.text.starter import starter_dictionaries

NAMES, ADDRESSES, BIRTH_DATES = "names", "street addresses", "birth dates"

Place = tuple[int, int]

_TITLES = "dr doctor prof professor mr mrs ms miss nurse"
_RELATIVES = (
    "husband hubby wife partner spouse boyfriend girlfriend fiance fiancee son daughter stepson stepdaughter mother "
    "father mom mum dad brother sister grandmother grandfather grandma grandpa grandson granddaughter aunt uncle "
    "cousin niece nephew friend neighbor neighbour colleague coworker roommate carer caregiver neurologist "
    "psychiatrist therapist pharmacist cardiologist oncologist rheumatologist gp law"
)
_STREETS = "street st road rd avenue ave lane ln drive boulevard blvd court ct way close crescent terrace place highway"

_WORD = r"[^\W\d_]+(?:-[A-Z][^\W\d_]+|['’](?![sS]\b)[A-Z][^\W\d_]+)?"
_NAME = rf"(?P<name>(?:[A-Z]\. ?){{0,2}}(?P<first>{_WORD}))(?P<rest>(?: (?!from |in )(?:[A-Z]\. ?)?{_WORD}){{0,2}})"
_AFTER_TITLE = re.compile(rf"\b(?P<cue>(?i:{_TITLES.replace(' ', '|')}))(?P<gap>\. {{0,2}}| )(?={_NAME})")
_AFTER_RELATIVE = re.compile(
    rf"\b(?i:my|our|his|her)(?: [\w'’/-]+){{0,4}}?[ -](?i:{_RELATIVES.replace(' ', '|')}|fiancée?)"
    rf"(?P<gap>,? (?:is )?(?:named|called) |, | \(| - | )(?={_NAME})"
)
_AFTER_NAME_IS = re.compile(rf"\b(?i:(?:my|his|her|whose|\w+['’]s) name(?: is|['’]s|:) ){_NAME}")
_AFTER_GREETING = re.compile(rf"\b(?i:hi|hello|hey|dear|thanks|thank you|i['’]?m|i am|this is),? (?={_NAME})")
_SIGN_OFF = re.compile(
    r"(?:(?P<closing>\b(?i:thanks|thank you|regards|cheers|sincerely|best|wishes|love|hugs|bless|blessings|care|luck|"
    r"yours|signed|advance)(?:,\s*|[.!]*\s*\n\s*))|(?P<dash>(?:\n|[.!?]\s)\s*(?:--?|[–—~]) ?)|\n|[.!?)]\s*)"
    rf"{_NAME}(?:,? (?:from|in) [A-Z][\w. ]{{1,20}})?[\W_]{{0,6}}\Z"
)
_OWN_VERB = re.compile(r",? (?:is|was|has|had|takes|took|started|and I|who)\b")

_STREET = rf"(?:{_STREETS.replace(' ', '|')})"
_NO_STREET = r"(?!(?i:mc?g|ml|(?:unit|pill|tab|day|week|month|year|hour|mile|min|minute|time)s?|[ap]m|the|a)\b)"
_TOWN = (
    r"(?:\.?,? (?i:apt|unit|flat|suite)\.? ?#?\d\w{0,4})?"
    r"(?:\.?,(?: [A-Z][a-z]+){1,3},? (?:[A-Z]{2} \d{5}|[A-Z]{1,2}\d\w? \d[A-Z]{2})\b)?"
)
_ADDRESS = re.compile(
    rf"(?<![\w.,/-])\d{{1,5}}[A-Za-z]?,? (?:{_NO_STREET}(?:[A-Z][a-z]+|[NSEW]\.?|\d+(?:st|nd|rd|th)) ){{1,3}}"
    rf"(?=[A-Z][a-z])(?i:{_STREET})\b{_TOWN}|\bP\.? ?O\.? (?i:box) \d+{_TOWN}"
)
_ADDRESS_AFTER_CUE = re.compile(
    rf"\b(?i:(?:li(?:ve|ves|ved|ving) (?:at|on)|address(?: is)?:?|moved to) )"
    rf"((?i:\d{{1,5}}[a-z]?,? (?:{_NO_STREET}[\w.'’]+ ){{1,3}}(?:{_STREET}|dr))\b{_TOWN})"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_BIRTH_DATE = re.compile(
    r"\b(?:dob|d\.o\.b\.?|date of birth|birth ?date|birthday|born)(?:\W{1,3}(?:is|was|on|in|the)\b){0,3}\W{1,3}"
    rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|\d\d?/\d{{4}}|{_DAY}(?: of)?[ -]{_MONTH}(?:,?[ -]\d{{4}}|-\d\d)?"
    rf"|{_MONTH} (?:the )?{_DAY}(?:,? \d{{4}})?|{_MONTH},? (?:of )?\d{{4}})(?!\w)",
    re.I,
)

# Splitting a post into words is far quicker than trying each pattern, and most posts have none of these.
_TO_WORDS = bytes(ord(chr(code).lower()) if chr(code).isalpha() and code < 128 else 32 for code in range(256))
_CUES = {
    pattern: frozenset(words.encode().split())
    for pattern, words in {
        _AFTER_TITLE: _TITLES,
        _AFTER_RELATIVE: f"{_RELATIVES} fianc",
        _AFTER_NAME_IS: "name",
        _ADDRESS: f"{_STREETS} box",
        _ADDRESS_AFTER_CUE: "live lives lived living address moved",
        _BIRTH_DATE: "dob b birth birthdate birthday born",
    }.items()
}


@cache
def _lists() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for line in Path(__file__).with_name("name_lists.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            heading, _, words = line.partition(":")
            found[heading].update(words.split())
    return {heading: frozenset(words) for heading, words in found.items()}


@cache
def _signs() -> tuple[frozenset[bytes], frozenset[bytes]]:
    """Return the given names, and every word without which nothing but a sign-off can be found."""
    given = frozenset(name.encode() for name in _lists()["given"] | _lists()["capital"])
    return given, given.union(*_CUES.values())


def identifiers(text: str) -> Iterator[tuple[str, Place]]:
    """Give the kind and the place of each. They may overlap."""
    given, signs = _signs()
    words = signs.intersection(text.encode(errors="replace").translate(_TO_WORDS).split())
    cued = [pattern for pattern, cues in _CUES.items() if not cues.isdisjoint(words)] if words else []
    has_given_name = not given.isdisjoint(words)
    names = list(_sign_off(text)) if has_given_name or _ends_on_a_capital(text) else []
    for pattern in [*cued, _AFTER_GREETING] if has_given_name else cued:
        for match in pattern.finditer(text):
            if pattern is _BIRTH_DATE:
                yield BIRTH_DATES, match.span(1)
            elif pattern in (_ADDRESS, _ADDRESS_AFTER_CUE):
                yield ADDRESSES, match.span(match.lastindex or 0)
            elif _IS_NAME[pattern](match):
                names.append(_whole_name(match))
    yield from ((NAMES, place) for place in names)
    # A name that was signalled once is a name wherever else the post has it.
    parts = {part for start, end in names for part in re.findall(_WORD, text[start:end]) if len(part) > 2}
    again = {part for part in parts if part[0].isupper() and not _is_medical(part)}
    for match in re.finditer(_WORD, text) if again else ():
        if match[0] in again:
            yield NAMES, match.span()


def _ends_on_a_capital(text: str) -> bool:
    return any(word.lstrip("-–—~")[:1].isupper() for word in text[-40:].split()[-2:])


def _is_listed(word: str, *headings: str) -> bool:
    return any(word.casefold() in _lists()[heading] for heading in headings)


def _is_known_name(word: str) -> bool:
    return _is_listed(word, "given") or (word.istitle() and _is_listed(word, "capital"))


def _is_medical(word: str) -> bool:
    folded = word.casefold()
    is_illness = _is_listed(folded.removesuffix("s"), "illness") or _is_listed(folded, "illness")
    return is_illness or any(folded in terms for terms in starter_dictionaries().terms.values())


def _could_be_name(word: str) -> bool:
    """Tell whether a word has a name's capital, and is nothing else that we know."""
    is_capitalised = word[0].isupper() and not word.isupper() and len(word) > 1 and set(word) != {"X"}
    is_inflected = len(word) > 5 and word.endswith(("ed", "ing", "ly", "ion", "ist", "ment", "ness"))
    is_known = _is_known_name(word) or _is_listed(word, "family")
    return is_capitalised and (is_known or not (is_inflected or _is_listed(word, "word") or _is_medical(word)))


def _is_cut(match: re.Match[str]) -> bool:
    """Tell whether the word goes on, as in “Didn't” or “B12”."""
    return bool(re.match(r"['’](?![sS]\b)\w|\d", match.string[match.end("first") : match.end("first") + 3]))


def _follows_title(match: re.Match[str]) -> bool:
    word, cue = match["first"], match["cue"]
    is_other_word = cue.casefold() in ("ms", "miss", "mr") and not cue.istitle()  # the illness, a dose, a tablet
    if _is_cut(match) or (is_other_word and not _is_listed(word, "family")):
        return False
    if "." in match["gap"] and len(cue) > 4:
        return False  # a sentence ends on “doctor”
    return _is_listed(word, "given", "family") or _could_be_name(word)


def _follows_relative(match: re.Match[str]) -> bool:
    word, text = match["first"], match.string
    if _is_cut(match) or _is_listed(word, "word"):
        return False
    if not _is_medical(word):
        return _is_known_name(word) or (_could_be_name(word) and match["gap"] != " - ")
    # Yasmin is a daughter in “My daughter Yasmin has”, and a drug in “gave my daughter Yasmin”.
    starts_sentence = not re.search(r"[\w,] ?\Z", text[max(match.start() - 2, 0) : match.start()])
    is_subject = starts_sentence and bool(_OWN_VERB.match(text, match.end("first")))
    return is_subject and word.istitle() and not _is_listed(word, "illness")


def _follows_name_is(match: re.Match[str]) -> bool:
    word, is_own = match["first"], match[0].casefold().startswith(("my ", "his ", "her "))
    return _is_known_name(word) or _could_be_name(word) or (is_own and word.istitle() and _is_medical(word))


def _follows_greeting(match: re.Match[str]) -> bool:
    return _is_known_name(match["first"]) and not _is_cut(match) and not _is_medical(match["first"])


_IS_NAME = {
    _AFTER_TITLE: _follows_title,
    _AFTER_RELATIVE: _follows_relative,
    _AFTER_NAME_IS: _follows_name_is,
    _AFTER_GREETING: _follows_greeting,
}


def _whole_name(match: re.Match[str]) -> Place:
    """Take in the family name that follows a given name."""
    end = match.end("name")
    for part in re.finditer(rf" (?:[A-Z]\. ?)?({_WORD})", match["rest"]):
        if not (_could_be_name(part[1]) or _is_listed(part[1], "family")):
            break
        end = match.start("rest") + part.end()
    return match.start("name"), end


def _sign_off(text: str) -> Iterator[Place]:
    if match := _SIGN_OFF.search(text, max(len(text) - 90, 0)):
        word, (start, end) = match["first"], _whole_name(match)
        is_whole = len(text[end : match.end("rest")].strip(" xo")) < 2  # but for an initial
        is_signed = bool(match["closing"] or match["dash"]) and _could_be_name(word)
        if is_whole and not _is_medical(word) and (is_signed or _is_known_name(word)):
            yield start, match.end("rest") if text[end : match.end("rest")].isupper() else end
