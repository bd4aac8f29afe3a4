"""All of a project's statements as arrays, and choosing among them."""

import datetime
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from findings.packing import HEAD_FIELDS, STATEMENT_FIELDS, Labeller, Role
from medlabel.learning.rules.kinds import OVERALL

Ints = NDArray[Any]
Mask = NDArray[np.bool_]

NO_ORGAN = "No organ class"
_ROLES = {
    "drug": [Role.DRUG],
    "effect": [Role.CONCEPT, Role.WORDS],
    "dose": [Role.DOSE],
    "source": [Role.SOURCE],
    "model": [Role.MODEL],
}


class Entry(NamedTuple):
    text: str
    code: str = ""
    organ: str = ""
    coded: bool = True


class Change(NamedTuple):
    """A correction. Each of its last three is None where the statement stands."""

    post: int
    start: int
    end: int
    kind: int | None
    drug: str | None
    effect: Entry | None


class Names:
    """A column's names, in order. Number 0 is the blank one."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = entries

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Names":
        by_text = {entry.text: entry for entry in sorted(entries, key=lambda entry: entry.coded)} | {"": Entry("")}
        return cls(sorted(by_text.values()))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {entry.text: number for number, entry in enumerate(self.entries)}

    def __len__(self) -> int:
        return len(self.entries)

    def text(self, number: int) -> str:
        return self.entries[number].text

    def number(self, text: str) -> int:
        return self.numbers.get(text, -1)

    def among(self, texts: Collection[str]) -> Mask:
        return np.array([entry.text in texts for entry in self.entries])


@dataclass(frozen=True, eq=False)
class Ledger:
    """In `posts` and `said`, a column of names holds numbers from `names`, and `text` and `author` count from 0."""

    posts: dict[str, Ints]
    said: dict[str, Ints]  # a row for each statement; `at` is its post's row
    names: dict[str, Names]

    def column(self, name: str, rows: Ints) -> Ints:
        return self.said[name].take(rows) if name in self.said else self.posts[name].take(self.said["at"].take(rows))

    def post_mask(self, since: datetime.date | None, until: datetime.date | None, source: str, gold: bool) -> Mask:
        day = self.posts["day"]
        keep = (day >= (since or datetime.date.min).toordinal()) if since or until else np.ones(len(day), bool)
        if until:
            keep &= day <= until.toordinal()
        if source:
            keep &= self.posts["source"] == self.names["source"].number(source)
        return keep & (self.posts["labeller"] == Labeller.GOLD) if gold else keep

    def corrected(self, changes: Sequence[Change]) -> "Ledger":
        """Apply each correction to its post and to every copy of it."""
        if not changes or not len(self.posts["post"]):
            return self
        drugs = Names.of([*self.names["drug"].entries, *(Entry(change.drug or "") for change in changes)])
        effects = Names.of([*self.names["effect"].entries, *(change.effect for change in changes if change.effect)])
        said = self.said | {"kind": self.said["kind"].copy(), "corrected": np.zeros(len(self.said["at"]), bool)}
        for column, names in (("drug", drugs), ("effect", effects)):
            said[column] = _renumbering(self.names[column].entries, names)[said[column]]
        for change, rows in zip(changes, self._places(changes), strict=True):
            said["corrected"][rows] = True
            if change.kind is not None:
                said["kind"][rows] = change.kind
            if change.drug is not None:
                said["drug"][rows], said["dose"][rows] = (
                    drugs.number(change.drug),
                    said["dose"][rows] * _is_dose(said, rows),
                )
            if change.effect is not None:
                said["effect"][rows] = effects.number(change.effect.text)
        return Ledger(self.posts, said, self.names | {"drug": drugs, "effect": effects})

    def _places(self, changes: Sequence[Change]) -> list[list[int]]:
        at = np.searchsorted(self.posts["post"], [change.post for change in changes]).clip(
            max=len(self.posts["post"]) - 1
        )
        texts = np.where(self.posts["post"][at] == [change.post for change in changes], self.posts["text"][at], -1)
        rows = np.flatnonzero(np.isin(self.said["text"], texts))
        places: dict[tuple[int, ...], list[int]] = {}
        columns = (self.column(name, rows).tolist() for name in ("text", "start", "end"))
        for row, *place in zip(rows.tolist(), *columns, strict=True):
            places.setdefault(tuple(place), []).append(row)
        return [
            places.get((text, each.start, each.end), []) for text, each in zip(texts.tolist(), changes, strict=True)
        ]

    @cached_property
    def by_organ(self) -> "Ledger":
        """The same, with each effect replaced by its organ class."""
        entries = self.names["effect"].entries
        organs = [Entry(entry.text if entry.text in ("", OVERALL) else entry.organ or NO_ORGAN) for entry in entries]
        names = Names.of(organs)
        said = self.said | {"effect": _renumbering(organs, names)[self.said["effect"]]}
        return replace(self, said=said, names=self.names | {"effect": names})


def _is_dose(said: dict[str, Ints], rows: list[int]) -> Mask:
    """An effect's dose was that of the drug that it was wrongly linked to."""
    return said["effect"][rows] == 0


def _renumbering(entries: Sequence[Entry], names: Names) -> Ints:
    return np.array([names.number(entry.text) for entry in entries], np.int32)


def unpack(heads: bytes, statements: bytes, named: Sequence[tuple[int, str, str, str, str]]) -> Ledger:
    """Read the joined readings of posts in order. `named` has each name's id, role, text, code and organ class."""
    posts, said = _columns(heads, HEAD_FIELDS), _columns(statements, STATEMENT_FIELDS)
    said["at"] = np.repeat(np.arange(len(posts["post"]), dtype=np.int32), posts.pop("count"))
    said["corrected"] = np.zeros(len(said["at"]), bool)
    for column in ("text", "author"):
        posts[column] = np.unique(np.append(posts[column], 0), return_inverse=True)[1][:-1].astype(np.int32)
    said["text"] = posts["text"].take(said["at"])  # every count needs it
    names = {}
    for column, roles in _ROLES.items():
        own = {
            pk: Entry(text, code, organ, role != Role.WORDS) for pk, role, text, code, organ in named if role in roles
        }
        names[column] = Names.of(own.values())
        table = said if column in said else posts
        table[column] = _numbered(table[column], list(own), _renumbering(list(own.values()), names[column]))
    # A name goes with an erased post, and its other uses come back with the next pass.
    named_still = (said["drug"] >= 0) & (said["effect"] >= 0) & (said["dose"] >= 0)
    if not named_still.all():
        said = {column: values[named_still] for column, values in said.items()}
    return Ledger(posts, said, names)


def _columns(data: bytes, fields: dict[str, str]) -> dict[str, Ints]:
    rows = np.frombuffer(data, [(name, f"<{code}") for name, code in fields.items()])
    return {name: rows[name].copy() for name in fields}


def _numbered(values: Ints, ids: list[int], numbers: Ints) -> Ints:
    """Turn ids into their numbers, and an unknown one into -1."""
    before = min(ids, default=1) - 1
    table = np.full(max(ids, default=0) - before + 2, -1, np.int32)
    table[np.array(ids, np.intp) - before] = numbers
    return table.take(values - before, mode="clip")
