"""The markup of the model-written posts.

A line is a post, and ¶ is a line break. It may open with `@its drug column¦` or `^the post that it replies to¦`.
`{Name}` is a treatment, and `[words]` a complaint that is no statement. `[words|kind|Name]` is a statement, and the
pair repeats for further drugs. The name `*` is the column's or the parent's drug. Without a name, the statement is
about that drug if there is one, or else about the treatment that was named last, or else about the next one.

The kinds are se (side effect), wo (worsened), im (improved), no (no effect), be (benefit) and in (indication). After a
kind, +o marks an overall verdict, +x someone else's experience, and +s a drug that was stopped for it.
"""

import re
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.mentions import COMPLAINT, TREATMENT, VERDICT
from medlabel.learning.reader.post_drugs import implied_drug
from medlabel.learning.reader.starter.templates import made_up_lines
from medlabel.text.drugs import drug_of
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import KINDS, OTHER, SELF, Statement

_KINDS = dict(zip(("se", "wo", "im", "no", "be", "in"), KINDS, strict=True))
_MARK = re.compile(r"\{(?P<drug>[^}]*)\}|\[(?P<effect>[^\]|]*)\|?(?P<claims>[^\]]*)\]")


@dataclass(frozen=True)
class WrittenPost:
    passage: Passage
    mentions: list[tuple[int, int, int]]  # start, end and sort
    statements: list[Statement]


def written_posts(made_up: int = 2000) -> list[WrittenPost]:
    """Return the posts in this folder's text files, and that many more that are made up from templates."""
    files = sorted(Path(__file__).parent.glob("*.txt"))
    lines = (line for file in files for line in file.read_text(encoding="utf-8").splitlines())
    own = [line for line in lines if line and not line.startswith("# ") and line != "#"]
    return [parse_post(line) for line in [*own, *made_up_lines(made_up)]]


def parse_post(line: str) -> WrittenPost:
    head, _, marked = line.replace("¶", "\n").rpartition("¦")
    text, resume, mentions, claims = "", 0, [], []
    for mark in _MARK.finditer(marked):
        text += marked[resume : mark.start()]
        start, resume = len(text), mark.end()
        text += mark["drug"] or mark["effect"]
        own = mark["claims"].split("|") if mark["claims"] else []
        mentions.append((start, len(text), TREATMENT if mark["drug"] else VERDICT if "+o" in mark[0] else COMPLAINT))
        claims += [(start, len(text), kind, name) for kind, name in zip_longest(own[::2], own[1::2], fillvalue="")]
    text += marked[resume:]
    passage = Passage(text, head[1:] if head[:1] == "@" else "", head[1:] if head[:1] == "^" else "")
    drugs = [(start, end) for start, end, sort in mentions if sort == TREATMENT]
    return WrittenPost(passage, mentions, [_statement(passage, drugs, *claim, bool(head)) for claim in claims])


def _statement(
    passage: Passage, drugs: list[tuple[int, int]], start: int, end: int, kind: str, name: str, implied: bool
) -> Statement:
    kind, *flags = kind.split("+")
    at: tuple[int, int] | tuple[None, None]
    if name == "*" or (implied and not name):
        at, drug = (None, None), implied_drug(passage, starter_dictionaries())
    else:
        named = [each for each in drugs if not name or passage.text[slice(*each)].lower() == name.lower()]
        if not named:
            raise ValueError(f"The treatment “{name}” is not marked in: {passage.text[:80]}")
        at = ([each for each in named if each[0] < start] or named[:1])[-1]
        drug = drug_of(passage.text[slice(*at)])
    who = OTHER if "x" in flags else SELF
    return Statement(start, end, drug, _KINDS[kind], at[0], at[1], who, "o" in flags, "s" in flags)
