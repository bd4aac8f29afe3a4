"""Turning a language model's reply into statements and spans. Only what fits the schema and the post is kept."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from pydantic import BaseModel, Field, ValidationError, model_validator

from medlabel.learning.language_model.prompt import masked
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.post_drugs import PostDrugs, marked_drugs
from medlabel.learning.reader.words import Words
from medlabel.text.drugs import drug_of, drugs_listed
from medlabel.text.spans import MODEL, Span, overlaps
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import KINDS, MAX_DRUG_LENGTH, SELF, WHO, Statement

CONFIDENCE = 0.8  # a language model gives none that can be trusted
_MOST_ITEMS = 500
_MOST_PLACES = 20  # of an effect, among which its drug decides
# Some servers leave a model's reasoning, or a code fence with a remark, around the JSON. Reasoning may be cut off.
_REASONING = re.compile(r".*(?:</think(?:ing)?>|\[/think\])|\s*(?:<think|\[think).*", re.DOTALL | re.IGNORECASE)
_FENCED = re.compile(r"```(?:json)?(.*?)(?:```[^`]*)?\Z", re.DOTALL | re.IGNORECASE)
_LOOKALIKES = {mark: f"[{marks}]" for marks in ("'’‘", '"“”', "-–—") for mark in marks}
_NO_NAME = re.compile(
    r"it|this|that|they|them|these|(?:(?:this|that|these|those|the|my) )?"
    r"(?:drug|med|medicine|medication|pill|tablet|product|stuff|treatment)s?",
    re.IGNORECASE,
)

Edges = tuple[int, int]


class _Lenient(BaseModel):
    """Where the server does not enforce the schema, models change the case of keys, and give null for nothing."""

    @model_validator(mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key.lower(): value for key, value in given.items() if value is not None}


class _ReplyJson(_Lenient):
    statements: list[Any] = []
    spans: list[Any] = []


class _Said(_Lenient):
    drug: str = Field("", max_length=MAX_DRUG_LENGTH)
    effect: str
    quote: str = ""
    kind: str
    who: str = SELF
    overall: bool = False
    stopped: bool = False


class _Marked(_Lenient):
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
    if (reply := _parsed(content)) is None:
        return None
    post = _SentPost(passage)
    statements = [found for item in reply.statements[:_MOST_ITEMS] if (found := _statement(item, post))]
    spans: list[Span] = []
    for item in reply.spans[:_MOST_ITEMS]:
        free = (span for span in _spans(item, post.text, labels) if not any(overlaps(span, other) for other in spans))
        if span := next(free, None):
            spans.append(span)
    dropped = len(reply.statements) + len(reply.spans) - len(statements) - len(spans)
    distinct = {each.claim: each for each in statements}
    return Reply([distinct[claim] for claim in sorted(distinct)], sorted(spans), dropped)


def _parsed(content: str) -> _ReplyJson | None:
    answer = content[reasoning.end() :] if (reasoning := _REASONING.match(content)) else content
    for text in (content, answer, *_FENCED.findall(answer)):
        with suppress(ValueError, RecursionError):
            given = json.loads(text, strict=False)  # a quote may hold a bare line break
            if isinstance(given, dict) and "statements" in map(str.lower, given):
                return _ReplyJson.model_validate(given)
    return None


class _SentPost(Words):
    """The post as the model saw it."""

    def __init__(self, passage: Passage) -> None:
        super().__init__(masked(passage.text))
        self.passage, self.listed = passage, drugs_listed(passage.drug)

    @cached_property
    def known_drugs(self) -> list[range]:
        return marked_drugs(self, self.passage, starter_dictionaries())

    def drug_at(self, at: Edges) -> str:
        """Name it as the local reader would, so that their counts fall under one drug."""
        own = self.covering(*at)
        if self.edges(own) != at:
            return drug_of(self.text[slice(*at)])
        others = [other for other in self.known_drugs if other.stop <= own.start or own.stop <= other.start]
        return PostDrugs(self, [own, *others], self.passage, starter_dictionaries()).names[own]

    def distance(self, effect: Edges, drug: Edges) -> tuple[int, bool, int]:
        """A drug is mostly named in its effect's sentence, and before it."""
        first, second = (self.sentence_of[self.covering(*at).start] for at in (effect, drug))
        return abs(first - second), drug > effect, _gap(effect, drug)


def _statement(item: Any, post: _SentPost) -> Statement | None:
    try:
        said = _Said.model_validate(item)
    except ValidationError:
        return None
    kind, who = re.sub("[ -]", "_", said.kind.strip().lower()), said.who.strip().lower()
    places = _placed(said.effect, said.quote, post.text)
    places = [at for at in places if (own := post.covering(*at)) and own.start not in post.quoted][:_MOST_PLACES]
    if not places or kind not in KINDS or who not in WHO:
        return None
    drug, mentions = _drug(said.drug.strip(), post)
    (start, end), drug_start, drug_end = places[0], None, None
    if mentions:
        (start, end), named = min(product(places, mentions), key=lambda pair: post.distance(*pair))
        drug, (drug_start, drug_end) = post.drug_at(named), named
    if drug is None:
        return None
    flags = who, said.overall, said.stopped
    return Statement(start, end, drug, kind, drug_start, drug_end, *flags, origin=MODEL, confidence=CONFIDENCE)


def _spans(item: Any, text: str, labels: Collection[str]) -> list[Span]:
    """Return the item at each place that it may mean."""
    try:
        marked = _Marked.model_validate(item)
    except ValidationError:
        return []
    label = next((label for label in labels if label.lower() == marked.label.strip().lower()), None)
    places = _placed(marked.words, marked.quote, text)
    return [Span(*at, label, MODEL, confidence=CONFIDENCE) for at in places] if label else []


def _drug(written: str, post: _SentPost) -> tuple[str | None, list[Edges]]:
    """Return the drug's name if the text does not give it, or else its places. With neither, the model made it up."""
    listed = post.listed
    if _NO_NAME.fullmatch(written) or not drugs_listed(written):
        return listed[0] if len(listed) == 1 else "", []
    if places := [at for at in _places(written, post.text) if post.covering(*at)]:
        return None, places
    name = drug_of(written)
    if name in listed or (len(listed) == 1 and _places(written, post.passage.drug)):
        return name if name in listed else listed[0], []
    # It may have given the generic name of a brand in the post.
    return None, [post.edges(own) for own in post.known_drugs if drug_of(post.written(own)) == name]


def _placed(words: str, quote: str, text: str) -> list[Edges]:
    """Return each place where the words stand in the quote, or else the one that is nearest to it."""
    quotes, places = _places(quote.strip(" .…") or words, text, whole=False), _places(words, text)
    if not (quotes and places):
        return []
    inside = [at for at in places if any(start <= at[0] and at[1] <= end for start, end in quotes)]
    return inside or [min(places, key=lambda at: _gap(at, quotes[0]))]


def _places(words: str, text: str, whole: bool = True) -> list[Edges]:
    """Find the words, whatever the letter case, white space and shape of quotation marks."""
    if not words.strip() or len(words) > 2 * len(text):
        return []
    pattern = r"\s+".join("".join(_LOOKALIKES.get(sign) or re.escape(sign) for sign in word) for word in words.split())
    if whole:  # “ache” is not in “headache”, but “mg” is in “20mg”
        pattern = rf"(?:(?<![a-z])|(?![a-z])){pattern}(?:(?![a-z])|(?<![a-z]))"
    return [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)][:_MOST_ITEMS]


def _gap(one: Edges, other: Edges) -> int:
    return max(one[0] - other[1], other[0] - one[1])
