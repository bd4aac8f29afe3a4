"""The mentions and posts that pass a query's filters."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from django.db.models import Count, Q, QuerySet

from annotate.models import Project
from findings.counts.query import BY_WHO, Query
from findings.counts.rows import JoinedNumbers, numbers_in, post_ids, posts_among
from findings.mentions.editions import EditionFilters, shown_edition
from findings.mentions.models import BOTH, DOSE, NAMED, ColumnValue, Edition, Mention, Reading
from findings.scope.drugs import drug_rules
from medlabel.errors import UserError
from medlabel.text.statements import KINDS, WHO

if TYPE_CHECKING:
    from medlabel.statistics.id_sets import IdSet

NO_ORGAN = "No organ class"


class Selection:
    def __init__(self, project: Project, query: Query, edition: Edition | None = None) -> None:
        self.project, self.rules = project, drug_rules(project.pk)
        self.edition = edition or shown_edition(project.pk) or Edition(pk=0)
        self.filters = EditionFilters(**self.edition.filters)
        if query.split and query.split not in (BY_WHO, *self.filters.columns):
            names = ", ".join([BY_WHO, *self.filters.columns])
            raise UserError(f"The findings cannot be split by “{query.split}”. They can be split by {names}.")
        if query.split == BY_WHO and query.value not in (None, *WHO):
            raise UserError(f"Whose experience it is can be {' or '.join(WHO)}, but not “{query.value}”.")
        # A user may ask for Zoloft, or for a name that has been merged into another.
        drug = query.drug and self._title(query.drug)
        self.query = replace(query, drug=drug, against=tuple(map(self._title, query.against)))
        self._shared: dict[Hashable, Any] = {}  # with those that are narrowed from it

    def narrowed(self, **filters: Any) -> Self:
        narrower = type(self)(self.project, replace(self.query, **filters), self.edition)
        narrower._shared = self._shared
        return narrower

    @cached_property
    def members(self) -> tuple[str, ...]:
        """The counted names that the query's drug or group stands for."""
        if self.query.drug is None:
            raise UserError("This table is of one drug. Name it with “drug”.")
        return self.drugs_of(self.query.drug)

    @cached_property
    def comparators(self) -> Q:
        return Q(drug__in=self._against) if self._against else Q(drug__gt="")

    @cached_property
    def compared_drugs(self) -> list[str]:
        """The comparators that some post is about."""
        return [drug for drug in self.named if (drug in self._against if self._against else drug)]

    @cached_property
    def _against(self) -> set[str]:
        return {drug for title in self.query.against for drug in self.drugs_of(title)}

    @cached_property
    def named(self) -> dict[str, str]:
        """The posts about each drug, whichever drug the query names, as `JoinedNumbers` lists them."""
        query = self.query
        key = query.since, query.until, query.source, query.gold, query.who, query.split, query.value
        if key not in self._shared:
            posts = self.of_any_drug(NAMED).values_list("drug").annotate(JoinedNumbers("post"))
            self._shared[key] = dict(posts.order_by("drug"))
        return self._shared[key]

    def posts_about(self, drugs: Iterable[str]) -> "IdSet":
        return numbers_in(",".join(self.named[drug] for drug in drugs if drug in self.named))

    @property
    def read_by(self) -> str:
        """The reader's name, or the language model's for the posts that it read."""
        return " or ".join(self.filters.readers) or self.edition.reader_name

    def readings(self) -> QuerySet[Reading]:
        """The posts that are counted."""
        return Reading.objects.filter(self.of_post, edition=self.edition.pk, left_out="")

    def passing_posts(self, left_out_too: bool = False) -> "IdSet":
        """The ids of `readings`. All the values of a split share one query of them."""
        query = self.query
        if query.value is not None and query.split != BY_WHO:
            every, having = self.narrowed(value=None).passing_posts(left_out_too), post_ids(self._with_value)
            return every & having if query.value else every - having
        if (key := (query.since, query.until, query.source, query.gold, left_out_too)) not in self._shared:
            read = Reading.objects.filter(self.of_post, edition=self.edition.pk)
            self._shared[key] = post_ids(read if left_out_too else self.readings())
        return self._shared[key]

    def of_any_drug(self, *kinds: str, counted: bool = True) -> QuerySet[Mention]:
        """The mentions of these kinds that pass the filters which all pages share."""
        found = Mention.objects.filter(self.of_post, edition=self.edition.pk, counted=counted, kind__in=kinds)
        for who in filter(None, [self.query.who, self.query.value if self.query.split == BY_WHO else ""]):
            found = found.filter(who__in=[who, BOTH])
        # Shares stay shares of all the posts about a drug.
        return found.filter(Q(confirmed=True) | Q(kind=NAMED)) if self.query.confirmed else found

    def of_drug(self, *kinds: str, counted: bool = True) -> QuerySet[Mention]:
        found = self.of_any_drug(*kinds, counted=counted)
        if self.query.drug is not None:
            return found.filter(drug__in=self.members)
        # Given a range of drugs, SQLite would scan it even where a further filter names a few.
        return found.exclude(drug="") if self.query.linked else found

    def mentions(self, *kinds: str, counted: bool = True) -> QuerySet[Mention]:
        """The mentions that pass every filter. Unless kinds are given, they are the query's kinds of statement."""
        query = self.query
        found = self.of_drug(*(kinds or self.kinds), counted=counted)
        if query.effect is not None:
            found = found.filter(self.having([query.effect]))
        if query.period:
            year, _, month = query.period.partition("-")
            found = found.filter(Q(date__year=year), Q(date__month=month) if month else Q())
        wanted: dict[str, object] = {"dose": query.dose, "strength": query.strong and "strong"}
        wanted |= {"stopped": query.stopped, "serious": query.serious}
        return found.filter(**{field: value for field, value in wanted.items() if value})

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in KINDS if kind in self.query.kind or not self.query.kind]

    @property
    def effect_field(self) -> str:
        return "organ" if self.query.organs else "effect"

    def having(self, effects: Iterable[str]) -> Q:
        """Match the mentions of these effects, as the tables name them."""
        if self.query.organs:
            return Q(organ__in=["" if name == NO_ORGAN else name for name in effects]) & ~Q(kind__in=[NAMED, DOSE])
        return Q(effect__in=list(effects))

    def unknown_drugs(self) -> list[str]:
        """The drugs and groups that the query names, but no post is about."""
        named = filter(None, [self.query.drug, *self.query.against])
        return [title for title in named if not any(map(self._is_counted, self.drugs_of(title)))]

    def split_values(self) -> list[str]:
        """The values that the query's split takes. A blank one stands for the posts that have none."""
        if self.query.split == BY_WHO:
            return list(WHO)
        counts = dict(self._column.values_list("value").annotate(Count("post")))
        every = Reading.objects.filter(edition=self.edition.pk).count()
        return [*sorted(counts, key=_natural_order), *[""] * (sum(counts.values()) < every)]

    @property
    def _column(self) -> QuerySet[ColumnValue]:
        return ColumnValue.objects.filter(project=self.project, column=self.query.split)

    @property
    def _with_value(self) -> QuerySet[ColumnValue]:
        """If the query's value is blank, these are the posts that it leaves out."""
        return self._column.filter(value=self.query.value) if self.query.value else self._column

    @cached_property
    def of_post(self) -> Q:
        query = self.query
        wanted = {"date__gte": query.since, "date__lte": query.until, "source": query.source, "gold": query.gold}
        passing = Q(**{lookup: value for lookup, value in wanted.items() if value})
        if query.value is None or query.split == BY_WHO:
            return passing
        if (key := (query.split, query.value)) not in self._shared:
            having = posts_among(self._with_value)
            self._shared[key] = having if query.value else ~having
        return passing & self._shared[key]

    def _title(self, typed: str) -> str:
        return typed if not self.rules.group(typed) and self._is_counted(typed) else self.rules.title(typed)

    def drugs_of(self, title: str) -> tuple[str, ...]:
        return self.rules.members(title) if self.rules.group(title) else (title,)

    def _is_counted(self, drug: str) -> bool:
        return Mention.objects.filter(edition=self.edition.pk, counted=True, kind=NAMED, drug=drug).exists()


def _natural_order(value: str) -> tuple[float, str]:
    """Put 2 before 10, and the band 0–17 before 18–29."""
    digits = value[: len(value) - len(value.lstrip("0123456789"))]
    return (float(digits) if digits else float("inf")), value.casefold()
