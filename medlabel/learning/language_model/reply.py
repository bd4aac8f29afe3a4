"""Turning a language model's reply into statements and spans. Only what fits the schema and the post is kept."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from medlabel.learning.language_model.prompt import masked
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.words import quoted_lines
from medlabel.text.drugs import drug_of, drugs_listed
from medlabel.text.spans import MODEL, Span, overlaps
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import KINDS, MAX_DRUG_LENGTH, SELF, WHO, Statement

CONFIDENCE = 0.8  # a language model gives none that can be trusted
_MOST_ITEMS = 500
# Some servers leave a model's reasoning, or a code fence, around the JSON.
_WRAPPING = re.compile(r"^(?:.*</think>)?\s*(?:```(?:json)?)?|```\s*$", re.DOTALL)
_LOOKALIKES = {mark: f"[{marks}]" for marks in ("'’‘", '"“”', "-–—") for mark in marks}

Edges = tuple[int, int]


class _ReplyJson(BaseModel):
    statements: list[Any]
    spans: list[Any] = []


class _Said(BaseModel):
    drug: str | None = Field(max_length=MAX_DRUG_LENGTH)
    effect: str
    quote: str = ""
    kind: str
    who: str = SELF
    overall: bool = False
    stopped: bool = False


class _Marked(BaseModel):
    words: str
    quote: str = ""
    label: str


@dataclass(frozen=True)
class Reply:
    statements: list[Statement]
    spans: list[Span]
    dropped: int  # items that did not fit the schema, or whose words are not in the post


def read_reply(content: str, passage: Passage, labels: Collection[str]) -> Reply | None:
    """Return None if the reply as a whole is not in the schema."""
    try:
        reply = _ReplyJson.model_validate_json(_WRAPPING.sub("", content))
    except ValidationError:
        return None
    text = masked(passage.text)
    statements = [found for item in reply.statements[:_MOST_ITEMS] if (found := _statement(item, text, passage.drug))]
    spans: list[Span] = []
    for item in reply.spans[:_MOST_ITEMS]:
        if (span := _span(item, text, labels)) and not any(overlaps(span, other) for other in spans):
            spans.append(span)
    dropped = len(reply.statements) + len(reply.spans) - len(statements) - len(spans)
    distinct = {each.claim: each for each in statements}
    return Reply([distinct[claim] for claim in sorted(distinct)], sorted(spans), dropped)


def _statement(item: Any, text: str, column: str) -> Statement | None:
    with suppress(ValidationError):
        said = _Said.model_validate(item)
        at = _placed(said.effect, said.quote, text)
        if not at or said.kind not in KINDS or said.who not in WHO:
            return None
        drug = _drug((said.drug or "").strip(), at, text, column)
        if drug and not any(start <= at[0] < end for start, end in quoted_lines(text)):
            name, (start, end) = drug[0], drug[1] or (None, None)
            flags = said.who, said.overall, said.stopped
            return Statement(at[0], at[1], name, said.kind, start, end, *flags, origin=MODEL, confidence=CONFIDENCE)
    return None


def _span(item: Any, text: str, labels: Collection[str]) -> Span | None:
    with suppress(ValidationError):
        marked = _Marked.model_validate(item)
        if marked.label in labels and (at := _placed(marked.words, marked.quote, text)):
            return Span(*at, marked.label, MODEL, confidence=CONFIDENCE)
    return None


def _drug(written: str, effect: Edges, text: str, column: str) -> tuple[str, Edges | None] | None:
    """Return the drug's name and place, or None if neither the post nor its column names it."""
    listed = drugs_listed(column)
    if not written:
        return listed[0] if len(listed) == 1 else "", None
    if places := _places(written, text):
        at = _nearest(places, effect)
        return drug_of(text[slice(*at)]), at
    name = drug_of(written)
    if name in listed or (len(listed) == 1 and _places(written, column)):
        return name if name in listed else listed[0], None
    # It may have given the generic name of a brand in the post.
    named = [span.edges for span in starter_dictionaries().label(text, ["D"])]
    places = [at for at in named if drug_of(text[slice(*at)]) == name]
    return (name, _nearest(places, effect)) if places else None


def _placed(words: str, quote: str, text: str) -> Edges | None:
    quotes, places = _places(quote.strip(" .…") or words, text, whole=False), _places(words, text)
    if not (quotes and places):
        return None
    inside = (at for start, end in quotes for at in places if start <= at[0] and at[1] <= end)
    return next(inside, None) or _nearest(places, quotes[0])


def _places(words: str, text: str, whole: bool = True) -> list[Edges]:
    """Find the words, whatever the letter case, white space and shape of quotation marks."""
    if not words.strip() or len(words) > 2 * len(text):
        return []
    pattern = r"\s+".join("".join(_LOOKALIKES.get(sign) or re.escape(sign) for sign in word) for word in words.split())
    if whole:  # “ache” is not in “headache”, but “mg” is in “20mg”
        pattern = rf"(?:(?<![a-z])|(?![a-z])){pattern}(?:(?![a-z])|(?<![a-z]))"
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)][:_MOST_ITEMS]


def _nearest(places: list[Edges], to: Edges) -> Edges:
    return min(places, key=lambda at: max(at[0] - to[1], to[0] - at[1]))
