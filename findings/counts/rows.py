"""Grouping mentions into the rows of a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Aggregate, Count, Q, QuerySet, TextField

from findings.mentions.models import Mention
from medlabel.batches import batches

Row = dict[str, Any]


class JoinedNumbers(Aggregate):
    """A group's numbers as one text. That is many times quicker to fetch than rows, and quicker than DISTINCT."""

    function, name, output_field = "GROUP_CONCAT", "Listed", TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        own = self.copy()  # with a filter, `as_sql` takes no template
        own.template = "STRING_AGG(%(expressions)s::text, ',')"
        return own.as_sql(compiler, connection, **context)


def numbers_in(listed: str | None) -> set[int]:
    return set(orjson.loads(f"[{listed}]")) if listed else set()


def post_ids(rows: QuerySet[Any]) -> set[int]:
    """Return the posts of some mentions or readings."""
    return numbers_in(rows.aggregate(posts=JoinedNumbers("post"))["posts"])


def distinct(field: str, where: Q | None = None) -> Count:
    return Count(field, distinct=True, filter=where)


def with_confirmed(name: str, where: Q | None = None, field: str = "post") -> dict[str, Aggregate]:
    """Return a count, and the part of it that people have confirmed, as `confirmed_NAME`."""
    confirmed = Q(confirmed=True) & (where or Q())
    return {name: distinct(field, where), f"confirmed_{name}": distinct(field, confirmed)}


def grouped(mentions: QuerySet[Mention], keys: Sequence[str]) -> Iterable[Any]:
    """Return the `posts` and `confirmed_posts` of each group. With no keys, all are one group."""
    measures = with_confirmed("posts")
    return mentions.values(*keys).annotate(**measures) if keys else [mentions.aggregate(**measures)]


class Rows(Sequence[Row]):
    """The groups of some mentions, most posts first. A page of a long table is measured only for its own groups.

    `measures` must hold `posts`. `finish` turns some groups into the table's rows. `order` has every group's keys, if
    the caller has ranked them already.
    """

    def __init__(
        self,
        mentions: QuerySet[Mention],
        keys: Sequence[str],
        measures: dict[str, Aggregate],
        finish: Callable[[list[Row]], list[Row]],
        order: Sequence[tuple[str, ...]] | None = None,
    ) -> None:
        self._order = order
        self._mentions, self._keys, self._measures, self._finish = mentions, keys, measures, finish

    @cached_property
    def _length(self) -> int:
        return self._mentions.values(*self._keys).distinct().count() if self._order is None else len(self._order)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Row]:
        for batch in batches(self._ranked(self._mentions, self._measures), 5000):
            yield from self._finish(batch)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self[index : index + 1][0]
        ranked = self._ranked(self._mentions, {"posts": self._measures["posts"]})
        wanted = list(map(self._key, ranked[index])) if self._order is None else self._order[index]
        narrowed = self._mentions.filter(
            **{f"{name}__in": {key[at] for key in wanted} for at, name in enumerate(self._keys)}
        )
        measured = {self._key(group): group for group in self._ranked(narrowed, self._measures)}
        return self._finish([measured[key] for key in wanted if key in measured])

    def _key(self, group: Row) -> tuple[str, ...]:
        return tuple(group[name] for name in self._keys)

    def _ranked(self, mentions: QuerySet[Mention], measures: dict[str, Aggregate]) -> Any:
        return mentions.values(*self._keys).annotate(**measures).order_by("-posts", *self._keys)
