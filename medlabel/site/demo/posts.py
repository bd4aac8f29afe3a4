"""The demo's posts, read from their markup. posts.txt explains it."""

import datetime
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from medlabel.text.classes import OUTSIDE
from medlabel.text.spans import MODEL, Span, filled

ANNOTATORS = {"a": "model-a", "b": "model-b"}
_MARK = re.compile(r"(?P<a>[A-Z]+|\+)(?:/(?P<b>[A-Z]+|\+))?\[(?P<words>[^\]]+)\]")
_DIGITS = re.compile(r"\d+(?:\.\d+)?")
_SOURCES = ("Forum", "Forum", "Review site", "Support group")
_FIRST_DAY, _DAYS, _AUTHORS = datetime.date(2024, 1, 1), 730, 140


@dataclass(frozen=True)
class DemoPost:
    id: str
    text: str
    drug: str
    date: datetime.date
    source: str
    author: str
    spans: dict[str, list[Span]]  # by annotator


def demo_posts() -> list[DemoPost]:
    """Return the posts with their drugs mixed, under dates, sources and authors that a fixed seed makes up."""
    chance = random.Random(0)
    lines = list(_lines())
    chance.shuffle(lines)
    return [
        DemoPost(
            id=f"demo-{number:03}",
            text=_MARK.sub(r"\g<words>", marked),
            drug=drug,
            date=_FIRST_DAY + datetime.timedelta(chance.randrange(_DAYS)),
            source=chance.choice(_SOURCES),
            author=f"writer-{chance.randrange(_AUTHORS)}",
            spans={name: marked_spans(marked, letter) for letter, name in ANNOTATORS.items() if letter in who},
        )
        for number, (drug, who, marked) in enumerate(lines, 1)
    ]


def _lines() -> Iterator[tuple[str, str, str]]:
    drug = ""
    for line in Path(__file__).with_name("posts.txt").read_text(encoding="utf-8").splitlines():
        head, _, rest = line.partition(" ")
        if head == "=":
            drug = rest
        elif head not in ("", "#"):
            yield drug, head, rest


def marked_spans(marked: str, letter: str) -> list[Span]:
    """Return the spans of annotator `a` or `b`, with offsets into the text without its markup."""
    spans: list[Span] = []
    markup, label = 0, OUTSIDE
    for mark in _MARK.finditer(marked):
        start = mark.start() - markup
        end = start + len(mark["words"])
        markup = mark.end() - end
        given = mark[letter] or mark["a"]
        if given != "+":
            label = given
        if label != OUTSIDE:
            spans.append(Span(spans.pop().start if given == "+" else start, end, label, MODEL))
    numbers = (Span(*digits.span(), "CD", MODEL) for digits in _DIGITS.finditer(_MARK.sub(r"\g<words>", marked)))
    return filled(spans, (), numbers)
