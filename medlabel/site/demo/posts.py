"""The demo's posts, read from their markup. posts.txt explains it."""

import datetime
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from medlabel.text.classes import OUTSIDE
from medlabel.text.drugs import drug_of
from medlabel.text.spans import MODEL, Span, filled
from medlabel.text.statements import KINDS, OTHER, SELF, Statement, checked_statements

ANNOTATORS = {"a": "model-a", "b": "model-b"}
_MARK = re.compile(r"(?P<a>[A-Z]+|\+)(?:/(?P<b>[A-Z]+|\+))?\[(?P<words>[^\]]+)\]")
_STATEMENT = re.compile(
    r"(?P<a>\w\w)(?:/(?P<b>\w\w|-))?(?P<flags>(?:\+\w+)*) (?P<words>[^;@]+?)(?: @(?P<drug>\w+))?(?:; |$)"
)
_KINDS = dict(zip(("se", "wo", "im", "no", "be", "in"), KINDS, strict=True))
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
    statements: dict[str, list[Statement]]  # of the annotators who gave any


@dataclass(frozen=True)
class _Line:
    drug: str
    who: str
    marked: str
    said: str = ""


def demo_posts() -> list[DemoPost]:
    """Return the posts with their drugs mixed, under dates, sources and authors that a fixed seed makes up."""
    chance = random.Random(0)
    lines = _lines()
    chance.shuffle(lines)
    return [
        DemoPost(
            id=f"demo-{number:03}",
            text=_MARK.sub(r"\g<words>", line.marked),
            drug=line.drug,
            date=_FIRST_DAY + datetime.timedelta(chance.randrange(_DAYS)),
            source=chance.choice(_SOURCES),
            author=f"writer-{chance.randrange(_AUTHORS)}",
            spans={
                name: marked_spans(line.marked, letter) for letter, name in ANNOTATORS.items() if letter in line.who
            },
            statements={ANNOTATORS[letter]: _statements(line, letter) for letter in line.who if line.said},
        )
        for number, line in enumerate(lines, 1)
    ]


def _lines() -> list[_Line]:
    lines: list[_Line] = []
    drug = ""
    for line in Path(__file__).with_name("posts.txt").read_text(encoding="utf-8").splitlines():
        head, _, rest = line.partition(" ")
        if head == "=":
            drug = rest
        elif head == ">":
            lines[-1] = replace(lines[-1], said=rest)
        elif head not in ("", "#"):
            lines.append(_Line(drug, head, rest))
    return lines


def _statements(line: _Line, letter: str) -> list[Statement]:
    text = _MARK.sub(r"\g<words>", line.marked)
    drugs = {text[span.start : span.end]: span for span in marked_spans(line.marked, letter) if span.label == "D"}
    statements = []
    for said in _STATEMENT.finditer(line.said):
        if kind := _KINDS.get(said[letter] or said["a"]):
            start, name = text.index(said["words"]), said["drug"] or next(iter(drugs), line.drug)
            drug_start, drug_end = drugs[name].edges if name in drugs else (None, None)
            statements.append(
                Statement(
                    start,
                    start + len(said["words"]),
                    drug_of(name),
                    kind,
                    drug_start,
                    drug_end,
                    who=OTHER if "+other" in said["flags"] else SELF,
                    overall="+overall" in said["flags"],
                    stopped="+stopped" in said["flags"],
                    origin=MODEL,
                )
            )
    return checked_statements(text, statements)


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
