"""How a person's spans bind the reader. This module loads no heavy library.

A marked side effect counts unless it is denied or feared, a marked symptom is never a side effect, and words that the
person left unmarked are neither.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.plain import is_lack, plain_reading, plain_verdicts
from medlabel.learning.reader.post_drugs import PostDrugs, marked_drugs
from medlabel.learning.reader.words import EFFECT, Units, Words
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.spans import MODEL, Span, overlaps
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement

PLAIN_CONFIDENCE = 0.9
_SURE = 0.6  # from here the reader may give a symptom an outcome that no cue beside it gives
_OF_SIDE_EFFECT = {
    "absent": "",
    "welcome": "benefit",
    "helped": "improved",
    "not helped": "no_effect",
    "taken for": "indication",
}
_OF_SYMPTOM = dict.fromkeys(["helped", "eased", "absent"], "improved") | {
    "not helped": "no_effect",
    "still": "no_effect",
    "worse": "worsened",
    "taken for": "indication",
}
_UNHARMED = re.compile(r"(?:not|nt|never) (?:been )?(?:affected|impaired|a problem|an issue)|^(?:can|could) still ")
_WELCOME = re.compile(r"(?:improved|better) \w+(?: \w+)?|\w+ better|(?:more|increased) energy")


def bound(passage: Passage, read: Sequence[Statement], dictionaries: Dictionaries | None = None) -> list[Statement]:
    """Return what the reader's statements become under the passage's gold spans."""
    gold = passage.gold
    if gold is None or not {*EFFECTS, "P", "N"} & {*gold.covers}:
        return list(read)
    post, terms = Words(passage.text, gold.spans), dictionaries or starter_dictionaries()
    drugs = PostDrugs(post, marked_drugs(post, passage, terms), passage, terms)
    marked = {_complaint(post, span): span for span in gold.spans if span.label in EFFECTS}
    units = Units(post, drugs.names, marked)
    result = [each for each in read if _may_stand(each, list(marked.values()), gold.covers)]
    for own, span in marked.items():
        theirs = sorted((each for each in read if overlaps(each, span)), key=lambda each: -each.confidence)
        if own.start in post.quoted:
            continue
        kind = _kind(post, units, own, span.label)
        if kind:
            plain = Statement(*_with_lack(post, own, span), "", kind, code=span.code)
            result += _linked(plain, theirs, drugs.plain_link(own), post)
        elif kind is None:
            result += _outcomes(span, theirs)
    for own, kind in _verdicts(post, units, gold.spans):
        plain = Statement(*post.edges(own), "", kind, overall=True)
        theirs = [each for each in result if each.overall and overlaps(each, plain)]
        result = [each for each in result if each not in theirs] + _linked(plain, theirs, drugs.plain_link(own), post)
    return sorted({each.claim: each for each in result}.values(), key=lambda each: each.claim)


def _may_stand(read: Statement, marked: Sequence[Span], covers: Sequence[str]) -> bool:
    if any(overlaps(read, span) for span in marked):
        return False
    return read.overall or ("SD" if read.kind in ("side_effect", "benefit") else "SYM") not in covers


def _complaint(post: Words, span: Span) -> range:
    """Return the span's tokens, less a denial that it holds, which then reaches on: “[no nausea] or [rash]”."""
    own = post.covering(*span.edges)
    denials = [index for index in own[:-1][:2] if post.cues[index] in ("NO", "NOT")]
    return range(denials[0] + 1, own.stop) if denials else own


def _kind(post: Words, units: Units, own: range, label: str) -> str | None:
    """Return the kind, a blank if the words report nothing, or None if no cue says."""
    reading, doubt = plain_reading(units, units.within(own))
    if reading == "absent" and is_lack(post, own):
        reading = ""
    if label == "SYM":
        return "" if doubt and reading != "taken for" else _OF_SYMPTOM.get(reading)
    if doubt == "feared" or (doubt == "asked" and reading == "caused") or _UNHARMED.search(post.phrase(own)):
        return ""
    if _WELCOME.fullmatch(post.phrase(own)):
        return "benefit"
    # Of a side effect, “less” and “no more” say that it came and went.
    if reading == "helped" and "HELP" not in units.signs[max(units.within(own).start - 4, 0) : units.within(own).start]:
        return "side_effect"
    return _OF_SIDE_EFFECT.get(reading, "side_effect")


def _with_lack(post: Words, own: range, span: Span) -> tuple[int, int]:
    """Take in the denial of “no [appetite]”, since it is part of the complaint."""
    if own.start and post.cues[own.start - 1] in ("NO", "CANT") and is_lack(post, own) and span.label == "SD":
        return min(post.tokens[own.start - 1][0], span.start), span.end
    return span.edges


def _linked(
    plain: Statement, theirs: Sequence[Statement], link: tuple[str, range | None] | None, post: Words
) -> list[Statement]:
    """Give the statement its one possible drug, or else those that the reader is sure of, or else none."""
    plain = replace(plain, origin=MODEL, confidence=PLAIN_CONFIDENCE)
    if theirs:
        plain = replace(plain, who=theirs[0].who, stopped=theirs[0].stopped)
    if link:
        start, end = post.edges(link[1]) if link[1] else (None, None)
        return [replace(plain, drug=link[0], drug_start=start, drug_end=end)]
    sure = [each for each in theirs if each.counted and each.drug]
    return [replace(plain, drug=each.drug, drug_start=each.drug_start, drug_end=each.drug_end) for each in sure] or [
        plain
    ]


def _outcomes(span: Span, theirs: Sequence[Statement]) -> list[Statement]:
    sure = (each for each in theirs if each.kind not in ("side_effect", "benefit") and each.confidence >= _SURE)
    return [replace(each, start=span.start, end=span.end, code=span.code, overall=False) for each in sure]


def _verdicts(post: Words, units: Units, spans: Sequence[Span]) -> Iterator[tuple[range, str]]:
    """Yield the verdicts that rest on a marked word, in sentences that name no complaint."""
    polar = {index for span in spans if span.label in ("P", "N") for index in post.covering(*span.edges)}
    for tokens, sentence in zip(post.sentences, units.sentences, strict=True):
        if polar.isdisjoint(tokens) or EFFECT in units.signs[sentence.start : sentence.stop]:
            continue
        for words, kind in plain_verdicts(units, sentence):
            if not polar.isdisjoint(words) and words.start not in post.quoted:
                yield words, kind
