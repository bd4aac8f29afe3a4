"""Masking identifiers with filler of the same length: e-mail addresses, phone numbers, handles, links and people.

Patients write doses and times in ways that look like identifiers ("2@bedtime", "10 u/day", "250-500-1000 mg"),
so each pattern has its exceptions. Every pattern starts at the edge of a run, which keeps the time linear.
"""

import re
from collections import Counter
from typing import Any

from medlabel.formats import people

FILLER = "X"

_WHEN = (
    r"(?:night|nite|nighttime|bed|bedtime|hs|noon|midnight|am|pm|morning|breakfast|lunch|dinner|supper|meals?|work|"
    r"evening|afternoon|dawn|dusk|waking|wakeup|sleep|rest|daytime|lunchtime|dinnertime|teatime|mealtimes?|nights|"
    r"mornings|half|"
    r"home|school|first|once|all|least|last|times?|present|age|the|a|my|this|that|about)\b"
)
_UNIT = (
    r"(?:(?:mg|mcg|mgm|ug|µg|ng|gm?|kg|ml|cc|iu|unit|mmol|meq|lb|k?cal|calorie|step|cell|(?:mill?i|micro)?gram|pound|"
    r"tab|tablet|pill|cap|capsule|puff|drop|dose|tsp|tbsp|oz|bpm|mmhg|platelet)s?|copies|%)(?![a-z])"
)
_TIME = r"(?:[ap]m?|h|hr|hour|min|minute|d|day|wk|week|mo|month|yr|year|yo|ish|oclock|st|nd|rd|th|k|u|qd|bid|tid|qid)s?"
_AMOUNT = rf"\d+(?:x\d*)?(?:{_UNIT}|(?:mg|mcg|ml)[a-z0-9]*|(?:{_TIME})?\b)"
_DOMAINS = r"(?:com|org|net|edu|gov|(?:co|org|nhs|ac|gov)\.uk)"
_OTHER_DOMAINS = r"(?:io|co|ca|de|fr|nl|ie|au|nz|eu|uk|tv|gg|info|app|blog|social)"  # only before a path
_NEXT_SENTENCE = r"(?-i:[A-Z][a-z]+)\b(?!/)|net (?:result|effect|loss|gain|weight)"  # as in "sick.Net result"
_LINK_END = r"""[^\s<>"]*[^\s<>".,;:!?)\]'’”]"""

_EMAIL = re.compile(
    rf"(?<![\w.+\\-])(?![\d.]+{_UNIT}@(?![\w.-]*\.{_DOMAINS}\b))(?:\w'(?=\w))?[\w.+\\-]+"
    rf"@(?!(?:{_WHEN}|{_AMOUNT})(?![\w.-]*\.{_DOMAINS}\b))[\w-]+(?:\.[\w-]+)*\.[a-z]{{2,}}\b",
    re.I,
)
_SPELT_EMAIL = re.compile(
    r"(?<![\w.+-])[\w.+-]+(?: ?[(\[]at[)\]] ?[\w-]+| (?:at|@) (?:gmail|yahoo|hotmail|outlook|aol|icloud))"
    r"(?:(?: ?[(\[]dot[)\]] ?| dot |\.)[a-z]{2,3}\b){1,2}",
    re.I,
)
_LINK_WITH_SCHEME = re.compile(rf"(?:https?|ftp)://{_LINK_END}", re.I)
_LINK = re.compile(
    rf"(?:\bwww\.|\b(?:bit\.ly|t\.co|youtu\.be|goo\.gl|redd\.it|fb\.me)/){_LINK_END}"
    rf"|(?<![\w-])(?:[\w-]+\.){{1,4}}(?!{_NEXT_SENTENCE}){_DOMAINS}\b(?:\.[a-z]{{2}}\b)?(?:/{_LINK_END})?"
    rf"|(?<![\w-])(?:[\w-]+\.){{1,4}}(?-i:{_OTHER_DOMAINS})/(?=[\w@~]){_LINK_END}",
    re.I,
)
_HANDLE = re.compile(  # Markdown puts a backslash before _
    rf"(?:(?<![\w@])|(?<=[a-z])(?=@[a-z]+_))[@＠](?!{_WHEN}|{_AMOUNT})(?:\w|\\_){{2,}}(?:@\w{{2,}})*"
    r"|(?<![\w/])(?<!\d )/?u/(?!(?:day|daily|dose|week|hour|min|mmol|night|meal|liter|litre)\b)(?:[\w-]|\\[_-]){3,}",
    re.I,
)
_PHONE = re.compile(
    r"(?<![\d/+])(?<!\d[.,-])(?:(?:\(\d{3}\) ?|\d{3}(?: - |[./-]))\d{3}(?: - |[./-])\d{4}(?![\d_])"
    r"|(?:(?<!\w)|(?<=[a-z]{2}))(?:"  # the others may touch a word too, but not a code such as NCT
    r"(?:\+|00)[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\)[ .-]?)?\d(?:[ .-]?\d){5,11}"  # with a country code
    r"|(?:1[ .-]?)?(?:\(\d{3}\) ?|\d{3}[ .-]?)\d{3}[ .-]?\d{4}"  # North American
    r"|\(?0[1-9]\d{0,3}\)?[ -]?\d{3,4}[ -]?\d{3,4}|0[1-9](?:[ .]\d\d){4}"  # national, after a trunk zero
    r"|\d{3}[.-]\d{4}"  # local
    rf")(?!\w))(?![.,/-]\d| ?{_UNIT})",
    re.I,
)
# Only small words may stand between the cue and the number: "cell count 450-1100" and "call if over 503-1012" are none.
_CALL = re.compile(
    r"\b(?:call|ring|phone|tel|telephone|text|cell(?! count)|mobile|my number|contact|reach(?= me| us))"
    r"(?:\W+(?:me|us|her|him|them|at|on|is|no|number|anytime|the|my|dr|doctor|office|clinic|nurse"
    r"|(?-i:[A-Z][a-z]+)))*\W*$",
    re.I,
)
_CLOCK = re.compile(r"(?:[01]\d|2[0-3])[0-5][05]")

# Cheap signs without which a pattern cannot match. Most posts have none.
_LINK_SIGN = re.compile(r"\.(?=\S)(?:(?i:co|org|net|edu|gov|uk|ly/|be/|gl/|it/|me/)|[a-z]{2,6}/|(?<=[wW]{3}\.))")
_TO_ZEROS, _PHONE_GAPS, _PHONE_SIGN = bytes.maketrans(b"123456789", b"0" * 9), b" .()/-", b"0" * 7
_PLAIN = str.maketrans(dict.fromkeys("‐‑‒–—―−", "-") | dict.fromkeys("\xa0\u2009\u202f", " "))


def mask(text: str, counts: Counter[str]) -> str:
    """Return the text with its identifiers filled over, and add them to the counts by kind."""
    has_slash = "/" in text  # one character is found many times faster than several
    if has_slash and "://" in text:
        text = _filled(_LINK_WITH_SCHEME, text, "links", counts)
    if "@" in text:
        text = _filled(_EMAIL, text, "e-mail addresses", counts)
    if "mail" in text or "at)" in text or "at]" in text or "yahoo" in text or " dot " in text:
        text = _filled(_SPELT_EMAIL, text, "e-mail addresses", counts)
    if _LINK_SIGN.search(text):
        text = _filled(_LINK, text, "links", counts)
    if "@" in text or "＠" in text or (has_slash and ("u/" in text or "U/" in text)):
        text = _filled(_HANDLE, text, "handles", counts)
    if _PHONE_SIGN in text.encode("ascii", "ignore").translate(_TO_ZEROS, _PHONE_GAPS):
        for match in filter(_is_phone, list(_PHONE.finditer(text.translate(_PLAIN)))):
            text = text[: match.start()] + FILLER * len(match[0]) + text[match.end() :]
            counts["phone numbers"] += 1
    for kind, (start, end) in people.identifiers(text):
        if text[start:end].strip(FILLER):
            counts[kind] += 1
            text = text[:start] + FILLER * (end - start) + text[end:]
    return text


def masked_value(value: Any, depth: int = 0) -> Any:
    """Mask every text within a value from JSON."""
    if depth > 10:
        return None
    if isinstance(value, dict):
        return {key: masked_value(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [masked_value(inner, depth + 1) for inner in value]
    return mask(value, Counter()) if isinstance(value, str) else value


def is_masked_copy(stored: str, original: str) -> bool:
    """Tell whether masking, under any rules, could have made the one text of the other."""
    return len(stored) == len(original) and all(a in (b, FILLER) for a, b in zip(stored, original, strict=True))


def _filled(pattern: re.Pattern[str], text: str, kind: str, counts: Counter[str]) -> str:
    text, found = pattern.subn(lambda match: FILLER * len(match[0]), text)
    if found:
        counts[kind] += found
    return text


def _is_phone(match: re.Match[str]) -> bool:
    groups = re.findall(r"\d+", match[0])
    if _CALL.search(match.string[max(0, match.start() - 40) : match.start()]):
        return True
    # A ladder of doses, or times of day.
    round_numbers = all(int(group) % 25 == 0 for group in groups) or all(map(_CLOCK.fullmatch, groups))
    shortest = 12 if match[0].startswith("00") else 10  # a drug's NDC has ten digits, and often starts so
    return sum(map(len, groups)) >= shortest and not round_numbers
