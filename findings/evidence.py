"""The sentences behind a number, and the case listing."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotate.blind import hidden_from
from annotate.models import Member, Post
from findings.counting import Selection, months
from findings.ledger import Ints, Ledger, Mask
from findings.packing import Labeller
from findings.query import Query
from findings.tables import STRONG, comparators
from medlabel.learning.rules.kinds import BY_SLUG, DOSE_CHOICES, EFFECT_CHOICES, EFFECT_KINDS, STRENGTHS, Kind
from medlabel.text.spans import Span
from medlabel.text.tokens import sentences, tokenise

_MOST_STATEMENTS = 12  # shown of one post
_REACH = 300  # characters on each side, for posts that have no full stops


class Case(NamedTuple):
    post: str
    date: datetime.date | None
    source: str
    drug: str
    dose: str
    words: str
    concept: str
    origin: str  # gold, model, dictionary or corrected
    model: str
    kind: str
    code: str
    strength: str
    timing: str
    start: int
    end: int


class Said(NamedTuple):
    case: Case
    sentence_start: int
    sentence_end: int
    before: str  # the rest of the sentence
    after: str
    is_dose: bool

    @property
    def kind(self) -> Kind:
        return BY_SLUG[self.case.kind]

    @property
    def correctable(self) -> bool:
        return self.kind != Kind.NAMED

    @property
    def choices(self) -> tuple[Kind, ...]:
        return DOSE_CHOICES if self.is_dose else EFFECT_CHOICES


class Shown(NamedTuple):
    post: Post
    statements: list[Said]


class Evidence:
    """The posts behind a query, each text once, less those whose labels the member must not see yet."""

    def __init__(self, member: Member, chosen: Selection, query: Query) -> None:
        self.project, self.ledger = member.project, chosen.ledger
        texts = self.ledger.posts["text"]
        self.rows = _statements(chosen, query)
        if query.labelled_by:
            wanted = chosen.best_labellers[texts] == Labeller[query.labelled_by.upper()]
            posts = np.flatnonzero(chosen.posts & wanted)
        else:
            posts = self.ledger.said["at"][self.rows]
        posts = posts[np.unique(texts[posts], return_index=True)[1]]
        hidden = Post.objects.filter(hidden_from(member), project=self.project).values_list("pk", flat=True)
        self._hidden = np.zeros(len(texts) + 1, bool)
        self._hidden[texts[np.isin(self.ledger.posts["post"], list(hidden))]] = True
        self.posts = posts[~self._hidden[texts[posts]]]
        self.hidden_count = len(posts) - len(self.posts)

    def __len__(self) -> int:
        return len(self.posts)

    def __getitem__(self, page: slice) -> list[Shown]:
        ids = self.ledger.posts["post"][self.posts[page]].tolist()
        posts = Post.objects.filter(project=self.project).only("key", "text", "date", "source").in_bulk(ids)
        owners = self.ledger.said["at"][self.rows]
        return [
            _shown(self.ledger, posts[pk], self.rows[owners == at][:_MOST_STATEMENTS])
            for at, pk in zip(self.posts[page], ids, strict=True)
            if pk in posts
        ]

    def cases(self) -> Iterator[Case]:
        """Stream a row for each mention, with each text once for each drug."""
        rows = self.rows[~self._hidden[self.ledger.column("text", self.rows)]]
        place = (self.ledger.column("text", rows).astype(np.int64) << 16) + self.ledger.said["start"][rows]
        rows = rows[np.sort(np.unique((place << 20) + self.ledger.said["drug"][rows], return_index=True)[1])]
        for first in range(0, len(rows), 2000):
            part = rows[first : first + 2000]
            ids = self.ledger.column("post", part).tolist()
            posts = Post.objects.filter(project=self.project).only("key", "text", "date", "source").in_bulk(set(ids))
            yield from (_case(self.ledger, posts[pk], row) for pk, row in zip(ids, part, strict=True) if pk in posts)


def wanted_names(chosen: Selection, query: Query) -> dict[str, int]:
    """Return the numbers of the drug, effect and dose that a query names."""
    texts = {"drug": query.drug, "effect": query.effect, "dose": query.dose}
    return {column: chosen.ledger.names[column].number(text) for column, text in texts.items() if text is not None}


def _statements(chosen: Selection, query: Query) -> Ints:
    wanted = wanted_names(chosen, query)
    if query.cell:
        return _in_cell(chosen, query.cell, wanted["drug"], wanted["effect"], comparators(chosen, query.against))
    kinds = [BY_SLUG[slug] for slug in query.kind] or list(Kind)
    rows = chosen.rows(kinds, **wanted, **{"strength": STRONG} if query.strong else {})
    if not query.period:
        return rows
    year, _, month = query.period.partition("-")
    found = months(chosen.ledger.column("day", rows))
    return rows[found == int(year) * 12 + int(month) - 1 if month else found // 12 == int(year)]


def _in_cell(chosen: Selection, cell: str, drug: int, effect: int, others: Mask) -> Ints:
    side: int | Mask = drug if cell in "ab" else others
    having = chosen.rows([Kind.SIDE_EFFECT], drug=side, effect=effect)
    rows = having if cell in "ac" else chosen.rows(drug=side)
    left_out = chosen.texts(having[:0] if cell in "ac" else having)
    if cell in "cd":
        left_out |= chosen.texts(chosen.rows(drug=drug))
    return rows[~left_out[chosen.ledger.column("text", rows)]]


def _shown(ledger: Ledger, post: Post, rows: Ints) -> Shown:
    cases = [_case(ledger, post, row) for row in rows]
    cases = [case for case in cases if case.kind != Kind.NAMED.slug] or cases[:1]
    marked = [Span(case.start, case.end, "") for case in cases if case.end]
    tokens = tokenise(post.text, marked)
    bounds = [(tokens[each[0]][0], tokens[each[-1]][1]) for each in sentences(post.text, tokens, marked)]

    def said(case: Case) -> Said:
        start, end = next((bound for bound in bounds if bound[1] > case.start), (0, 0))
        start, end = min(max(start, case.start - _REACH), case.start), min(end, case.end + _REACH)
        return Said(case, start, end, post.text[start : case.start], post.text[case.end : end], case.start in doses)

    doses = set(ledger.said["start"][rows[ledger.said["effect"][rows] == 0]].tolist())
    return Shown(post, [said(case) for case in sorted(cases, key=lambda case: case.start)])


def _case(ledger: Ledger, post: Post, row: int) -> Case:
    said = {column: values.item(row) for column, values in ledger.said.items()}
    effect, labeller = ledger.names["effect"].entries[said["effect"]], Labeller(said["labeller"])
    model = ledger.names["model"].text(max(ledger.posts["model"][said["at"]], 0))
    return Case(
        post=post.key,
        date=post.date,
        source=post.source,
        drug=ledger.names["drug"].text(said["drug"]),
        dose=ledger.names["dose"].text(said["dose"]),
        words=post.text[said["start"] : said["end"]],
        concept=effect.text if effect.coded else "",
        origin="corrected" if said["corrected"] else labeller.name.lower(),
        model=model if labeller == Labeller.MODEL else "",
        kind=Kind(said["kind"]).slug,
        code=effect.code,
        strength=STRENGTHS[said["strength"]],
        timing=post.text[said["timing_start"] : said["timing_end"]],
        start=said["start"],
        end=said["end"],
    )


def case_query(query: Query) -> Query:
    """A case listing holds effects, and no doses or bare names, unless it is asked for them."""
    return query if query.kind else replace(query, kind=tuple(kind.slug for kind in EFFECT_KINDS))
