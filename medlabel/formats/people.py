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

_TITLES = "dr drs doctor prof professor mr mrs ms miss nurse"
_RELATIVES = (
    "husband hubby wife partner spouse boyfriend girlfriend fiance fiancee son daughter stepson stepdaughter mother "
    "father mom mum dad brother sister grandmother grandfather grandma grandpa grandson granddaughter aunt uncle "
    "cousin niece nephew friend neighbor neighbour colleague coworker roommate carer caregiver neurologist "
    "psychiatrist therapist pharmacist cardiologist oncologist rheumatologist gp law doc neuro physician surgeon "
    "dermatologist endocrinologist nephrologist psychologist dentist midwife"
)
_STREETS = "street st road rd avenue ave lane ln drive boulevard blvd court ct way close crescent terrace place highway"

_WORD = r"[^\W\d_]+(?:-[A-Z][^\W\d_]+|['’](?![sS]\b)[A-Z][^\W\d_]+)?"
_NAME = (
    rf"(?P<name>(?:[A-Z]\. ?){{0,2}}(?P<first>{_WORD}))"
    rf"(?P<rest>(?: (?!from |in )(?:[A-Z][. ] ?(?=[A-Z][a-z]))?{_WORD}){{0,2}})"
)
# Each of these is tried only where one of its cue words stands.
_PARTICLES = r"(?:(?:van|von|de|der|den|del|da|di|la|al|el|bin)[ -]){0,2}"
_AFTER_TITLE = re.compile(rf"(?P<cue>\w+)(?P<gap>\. {{0,2}}| |, ){_PARTICLES}{_NAME}")
_AFTER_RELATIVE = re.compile(rf"(?P<cue>\w+)(?P<gap>,? (?:is )?(?:named|called) |, | \(| - | ){_NAME}")
_AFTER_NAME_IS = re.compile(rf"(?P<cue>\w+)(?i: is|['’]s|:) {_NAME}")
_AFTER_GREETING = re.compile(rf"(?i:hi|hello|hey|dear|thanks|thank you|cheers|regards|i['’]?m|i am|this is),? {_NAME}")
_WHOSE = re.compile(r"\b(?:my|our|his|her|whose|\w+['’]s)(?: [\w'’/-]+){0,4}[ -]\Z", re.I)
_SIGN_OFF = re.compile(
    r"(?:(?P<closing>\b(?i:thanks|thank you|regards|cheers|sincerely|best|wishes|love|hugs|bless|blessings|care|luck|"
    r"yours|signed|advance)(?:,\s*|[.!]*\s*\n\s*))|(?P<dash>(?:\n|[.!?]\s)\s*(?:--?|[–—~]) ?)|\n|[.!?)]\s*)"
    rf"{_NAME}(?:,? (?:from|in) [A-Z][\w. ]{{1,20}})?[\W_]{{0,6}}\Z"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_GOES_ON = re.compile(r"['’](?![sS]\b)\w|\d")
_DATE = re.compile(rf"{_MONTH} ?\d", re.I)
_CAPITALS = re.compile(r"\b[A-Z]\w+(?: an?| the)? [A-Z]\w+\Z")
_LAST_CAPITAL = re.compile(r"[A-Z][a-z]+(?: [A-Z])?\W*\Z")
_ARTICLE = re.compile(r"\b(?:the|a|my|our|his|her|your|new) \Z", re.I)
_EPONYM = re.compile(r"['’-]| (?i:disease|syndrome|johnson|body|barr)")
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
    rf"(?i:(?:li(?:ve|ves|ved|ving) (?:at|on)|address(?: is)?:?|moved to) )"
    rf"((?i:\d{{1,5}}[a-z]?,? (?:{_NO_STREET}[\w.'’]+ ){{1,3}}(?:{_STREET}|dr))\b{_TOWN})"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_BIRTH_DATE = re.compile(
    r"(?:dob|(?<=d\.o\.)b\.?|(?<=date of )birth|birth ?date|birthday(?= is|:)|born)"
    r"(?:\W{1,3}(?:is|was|on|in|the)\b){0,3}\W{1,3}"
    rf"(\d{{1,4}}([-/.])\d\d?\2\d{{1,4}}|\d\d?/\d{{4}}|{_DAY}(?: of)?[ -]{_MONTH}(?:,?[ -]\d{{4}}|-\d\d)?"
    rf"|{_MONTH} (?:the )?{_DAY}(?:,? \d{{4}})?|{_MONTH},? (?:of )?\d{{4}})(?!\w)",
    re.I,
)

# Splitting a post into words is far quicker than searching it with each pattern.
_TO_WORDS = bytes(ord(chr(code).lower()) if chr(code).isalpha() and code < 128 else 32 for code in range(256))
_CUES = {
    word.encode(): pattern
    for pattern, words in {
        _AFTER_TITLE: _TITLES,
        _AFTER_RELATIVE: f"{_RELATIVES} fianc",
        _AFTER_NAME_IS: "name",
        _ADDRESS: f"{_STREETS} box",
        _ADDRESS_AFTER_CUE: "live lives lived living address moved",
        _BIRTH_DATE: "dob b birth birthdate birthday born",
    }.items()
    for word in words.split()
}
_GREETINGS = dict.fromkeys(b"hi hello hey dear thanks thank cheers regards i im this".split(), _AFTER_GREETING)
_PATTERNS = _CUES | _GREETINGS


@cache
def _lists() -> dict[str, frozenset[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for line in Path(__file__).with_name("name_lists.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            heading, _, words = line.partition(":")
            found[heading].update(words.split())
    return {heading: frozenset(words) for heading, words in found.items()}


@cache
def _signs() -> frozenset[bytes]:
    """Return the cues and the given names. “Don” is left out, since it starts every “don't”."""
    return frozenset(name.encode() for name in _lists()["given"] | _lists()["capital"] - {"don"}).union(_CUES)


def identifiers(text: str) -> Iterator[tuple[str, Place]]:
    """Give the kind and the place of each. They may overlap."""
    plain = b" %b " % text.encode("ascii", "replace").translate(_TO_WORDS)
    signs = _signs().intersection(plain.split())
    has_given_name = bool(signs) and not signs <= _CUES.keys()
    names = list(_sign_off(text)) if has_given_name or _LAST_CAPITAL.search(text[-20:]) else []
    for cue in [*(_CUES.keys() & signs), *_GREETINGS] if has_given_name else signs:
        pattern, at = _PATTERNS[cue], -1
        while (at := plain.find(b" %b " % cue, at + 1)) >= 0:
            if pattern is _ADDRESS:
                match = pattern.search(text, max(at - 60, 0), at + 80) if text[at].isupper() or cue == b"box" else None
                if match and not _is_drug_name(match[0].split()[1]):  # as in “2 Tylenol Way too often”
                    yield ADDRESSES, match.span()
            elif match := pattern.match(text, at):
                if pattern not in _IS_NAME:
                    yield BIRTH_DATES if pattern is _BIRTH_DATE else ADDRESSES, match.span(1)
                elif _IS_NAME[pattern](match):
                    names.append(_whole_name(match))
    if names:
        yield from ((NAMES, place) for place in [*names, *_repeats(text, names)])


def _repeats(text: str, names: list[Place]) -> Iterator[Place]:
    """A name that was signalled once is a name wherever else the post has it."""
    parts = {part for start, end in names for part in re.findall(_WORD, text[start:end]) if len(part) > 2}
    again = {part for part in parts if part[0].isupper() and not _is_medical(part)}
    return (match.span() for match in re.finditer(_WORD, text) if match[0] in again)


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
    is_inflected = len(word) > 5 and word.endswith(
        ("ed", "ing", "ly", "ion", "logist", "atrist", "cist", "ment", "ness")
    )
    is_known = _is_known_name(word) or _is_listed(word, "family")
    return is_capitalised and (is_known or not (is_inflected or _is_listed(word, "word") or _is_medical(word)))


def _is_cut(match: re.Match[str]) -> bool:
    """Tell whether the word goes on, as in “Didn't”, “B12” or “Jan. 5th”."""
    return bool(_GOES_ON.match(match.string, match.end("first")) or _DATE.match(match.string, match.start("first")))


def _is_headline(match: re.Match[str]) -> bool:
    """Tell whether the words before the cue have capitals too, so that a capital after it says nothing."""
    return bool(_CAPITALS.search(match.string[max(match.start("cue") - 20, 0) : match.end("cue")]))


def _follows_title(match: re.Match[str]) -> bool:
    word, cue = match["first"], match["cue"]
    if word.islower() and not _is_listed(word, "given", "family"):
        return False
    if _is_cut(match) or (cue.casefold() in ("ms", "miss", "mr") and not cue.istitle() and word.islower()):
        return False
    if "." in match["gap"] and len(cue) > 4:
        return False  # a sentence ends on “doctor”
    if "," in match["gap"]:
        return _follows_relative(match)  # as in “my doctor, Susan Miller, said”
    if cue == "Dr" and word.istitle() and _is_listed(word, "illness") and not _is_listed(word, "word"):
        article = _ARTICLE.search(match.string, max(match.start() - 6, 0), match.start())
        return not article and not _EPONYM.match(match.string, match.end("first"))
    if _is_listed(word, "given", "family"):
        return not (word.islower() and cue.istitle() and "." not in match["gap"])
    # These are also the illness, a missed dose, a tablet's release, and plain nouns.
    is_noun = cue.casefold() in ("ms", "miss", "mr", "doctor") and (not cue.istitle() or _is_headline(match))
    return _could_be_name(word) and (_is_known_name(word) or not (is_noun or cue.casefold() == "nurse"))


def _follows_relative(match: re.Match[str]) -> bool:
    word, text = match["first"], match.string
    if (word.islower() and not _is_known_name(word)) or _is_cut(match) or _is_listed(word, "word"):
        return False
    whose = _whose(match)
    if not whose:
        return False
    if not _is_medical(word):
        is_set_off = match["gap"] not in (", ", " (", " - ") or bool(re.match(r"[,).]", text[_whole_name(match)[1] :]))
        return _is_known_name(word) or (_could_be_name(word) and is_set_off and not _is_headline(match))
    # Yasmin is a daughter in “My daughter Yasmin has”, and a drug in “gave my daughter Yasmin”.
    starts_sentence = not re.search(r"[\w,] ?\Z", text[max(whose.start() - 2, 0) : whose.start()])
    is_subject = starts_sentence and bool(_OWN_VERB.match(text, match.end("first")))
    return is_subject and (_is_drug_name(word) or _is_known_name(word))


def _follows_name_is(match: re.Match[str]) -> bool:
    word, whose = match["first"], _whose(match)
    is_own = whose is not None and whose[0].casefold() in ("my ", "his ", "her ")  # and so not a drug's name
    return _is_known_name(word) or (bool(whose) and _could_be_name(word)) or (is_own and _is_drug_name(word))


def _is_drug_name(word: str) -> bool:
    return word.istitle() and word.casefold() in starter_dictionaries().terms["D"]


def _whose(match: re.Match[str]) -> re.Match[str] | None:
    return _WHOSE.search(match.string, max(match.start() - 50, 0), match.start())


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
    for part in re.finditer(rf" (?:(?:[A-HJ-Z] |[A-Z]\. ?)(?=[A-Z][a-z]))?({_WORD})", match["rest"]):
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
