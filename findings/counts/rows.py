"""Grouping mentions into the rows of a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from django.db import connection
from django.db.models import Aggregate, BinaryField, Count, F, Func, Q, QuerySet, TextField, Value
from django.db.models.lookups import Exact

from findings.mentions.models import Mention
from medlabel.batches import batches

if TYPE_CHECKING:
    from medlabel.statistics.id_sets import IdSet

Row = dict[str, Any]

_FEW_GROUPS = 200  # searching for every pair of more keys takes longer than measuring all the groups


class JoinedNumbers(Aggregate):
    """A group's numbers as one text. That is many times quicker to fetch than rows, and quicker than DISTINCT."""

    function, name, output_field = "GROUP_CONCAT", "Listed", TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        own = self.copy()  # with a filter, `as_sql` takes no template
        own.template = "STRING_AGG(%(expressions)s::text, ',')"
        return own.as_sql(compiler, connection, **context)


def numbers_in(listed: str | None) -> "IdSet":
    from medlabel.statistics.id_sets import IdSet

    return IdSet.parse(listed or "")


def post_ids(rows: QuerySet[Any]) -> "IdSet":
    """Return the posts of some mentions or readings."""
    return numbers_in(rows.aggregate(posts=JoinedNumbers("post"))["posts"])


def posts_among(rows: QuerySet[Any]) -> Q:
    """Match the mentions or readings of the posts that these rows have, in any number of queries.

    SQLite would index a subquery afresh for each. So it is given a byte for every id, and looks at the post's.
    """
    if connection.vendor != "sqlite":
        return Q(post__in=rows.values("post"))
    marks = Value(post_ids(rows).marks[1:].tobytes())
    return Q(Exact(Func(marks, F("post"), 1, function="SUBSTR", output_field=BinaryField()), b"\1"))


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

    `measures` must hold `posts`. `finish` turns some groups into the table's rows. `order` has the keys of the
    table's groups, if the caller has chosen and ranked them already.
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
        groups = self._ranked(self._mentions, self._measures) if self._order is None else self._measured(self._order)
        for batch in batches(groups, 5000):
            yield from self._finish(batch)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return self[index : index + 1][0]
        ranked = self._ranked(self._mentions, {"posts": self._measures["posts"]})
        wanted = list(map(self._key, ranked[index])) if self._order is None else self._order[index]
        return self._finish(self._measured(wanted))

    def _measured(self, wanted: Sequence[tuple[str, ...]]) -> list[Row]:
        values = [(f"{name}__in", {key[at] for key in wanted}) for at, name in enumerate(self._keys)]
        narrowed = self._mentions.filter(**dict(values if len(wanted) <= _FEW_GROUPS else values[-1:]))
        measured = {self._key(group): group for group in narrowed.values(*self._keys).annotate(**self._measures)}
        return [measured[key] for key in wanted if key in measured]

    def _key(self, group: Row) -> tuple[str, ...]:
        return tuple(group[name] for name in self._keys)

    def _ranked(self, mentions: QuerySet[Mention], measures: dict[str, Aggregate]) -> Any:
        return mentions.values(*self._keys).annotate(**measures).order_by("-posts", *self._keys)
