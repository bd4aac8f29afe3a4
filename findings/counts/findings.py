"""A project's findings under one query: the tables that the pages, the downloads, the API and the command all read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Aggregate, CharField, Count, Max, Min, Q, QuerySet
from django.db.models.functions import Cast, Left

from annotate.concepts.lookup import sider_effects
from annotate.models import Project
from findings.counts.rows import Row, Rows, distinct, grouped, with_confirmed
from findings.counts.selection import NO_ORGAN, Selection
from findings.counts.signals import odds_rows, reported
from findings.mentions.models import DOSE, NAMED, OVERALL, Mention
from medlabel.text.serious import wordings
from medlabel.text.statements import HARMS, KINDS

OUTCOMES = ("improved", "worsened", "no_effect")
_DRUG_KINDS = ("side_effect", *OUTCOMES)
_HARMS = Count("post", filter=Q(serious=True))
_MOST_MONTHS = 48  # a longer trend goes by year


@dataclass(frozen=True)
class HeatMap:
    drugs: list[str]
    drug_posts: list[int]
    effects: list[str]
    uncoded: list[str]  # those of them that are the writers' own words
    posts: list[list[int]]  # by effect, then by drug
    confirmed: list[list[int]]

    @property
    def shares(self) -> list[list[float]]:
        return [[posts / total for posts, total in zip(row, self.drug_posts, strict=True)] for row in self.posts]


class Findings(Selection):
    """Every count is of posts. In a row, `confirmed` is the confirmed part of `posts`, and `confirmed_X` that of X."""

    def table(self, name: str) -> Sequence[Row]:
        """Return a table by its method's name. Under a split, it is given for each value in turn."""
        if not self.query.split or self.query.value is not None:
            return getattr(self, name)()
        parts = ((value, self.narrowed(value=value).table(name)) for value in self.split_values())
        return [row | {"split": value} for value, rows in parts for row in rows]

    def labelled_by(self) -> dict[str, int]:
        """How many posts people labelled, and how many only a model read. No post rests on dictionaries alone."""
        gold, model = (self.readings().filter(gold__in=[gold]).count() for gold in (True, False))
        return {"gold": gold, "model": model, "dictionary": 0}

    def statements(self) -> Row:
        """How many statements are counted, and how many of them people have confirmed."""
        counts = self.mentions().aggregate(every=Count("post"), sure=Count("post", filter=Q(confirmed=True)))
        return {"counted": counts["every"], "confirmed": counts["sure"], "unchecked": counts["every"] - counts["sure"]}

    def unlinked(self) -> Row:
        """The posts with a side effect that is linked to no drug."""
        return _finished(self.of_any_drug("side_effect").filter(drug="").aggregate(**with_confirmed("posts")))

    def drug_posts(self, drugs: Collection[str] | None = None) -> dict[str, int]:
        """The number of posts about each drug, most first. Those of the query's drug or group go under its name."""
        if self.query.drug is not None:
            return {self.query.drug: self._posts_of_drug}
        return self._posts_by_drug if drugs is None else _by_drug(self.of_drug(NAMED).filter(drug__in=drugs))

    def drugs_in_group(self) -> list[str]:
        """Those of the group's drugs that some post is about."""
        return list(self.of_drug(NAMED).values_list("drug", flat=True).distinct().order_by("drug"))

    def findings(self, *kinds: str) -> Sequence[Row]:
        """Each drug, effect and kind, most posts first."""
        return self._findings(self.mentions(*kinds))

    def _findings(self, mentions: QuerySet[Mention]) -> Sequence[Row]:
        keys = ["kind", *["drug"] * (self.query.drug is None), self.effect_field]
        measures = _posts_and_people() | with_confirmed("strong", Q(strength="strong"))
        measures |= {"its_code": Max("code"), "its_organ": Max("organ"), "harms": _HARMS}
        return Rows(mentions, keys, measures, self._finding_rows)

    def serious(self) -> Sequence[Row]:
        """Every harm on the list of serious events, from a single post up."""
        by_effect = self.narrowed(organs=False, effect=None) if self.query.organs else self
        return by_effect._findings(by_effect.mentions(*HARMS).filter(serious=True))

    def stops(self) -> Sequence[Row]:
        """What people stopped or switched a drug for."""
        return self._findings(self.mentions().filter(stopped=True))

    def signals(self, odds: Sequence[Row] | None = None) -> Sequence[Row]:
        """The rows of `odds_rows`, or those given, each with its people, its confirmed posts and its concept."""
        keys = [*["drug"] * (self.query.drug is None), self.effect_field]
        by_key = {tuple(row[name] for name in keys): row for row in (odds_rows(self) if odds is None else odds)}
        measures = with_confirmed("posts") | {"people": distinct("person"), "its_code": Max("code"), "harms": _HARMS}

        def finish(groups: list[Row]) -> list[Row]:
            rows = [by_key[tuple(group[name] for name in keys)] | self._with_effect(group) for group in groups]
            return self._flagged([_finished(_without(row, "posts", "organ")) for row in rows])

        return Rows(reported(self), keys, measures, finish, list(by_key))

    def drugs(self) -> Sequence[Row]:
        """Each drug, most posts first. The blank one is left out unless it is asked for."""
        named = self.of_drug(NAMED)
        if self.query.drug is None:
            measures = _posts_and_people() | {"posts": Count("post")}
            order = [(drug,) for drug in self._posts_by_drug if drug]
            return Rows(named.exclude(drug=""), ["drug"], measures, self._drug_rows, order)
        totals = named.aggregate(**_posts_and_people())
        return self._drug_rows([{"drug": self.query.drug} | totals]) if totals["posts"] else []

    def outcomes(self) -> Sequence[Row]:
        """What became of each symptom under one drug, after the verdicts on the drug as a whole."""
        mentions = self.of_any_drug(*OUTCOMES).filter(drug__in=self.members)
        measures = with_confirmed("posts") | {"its_code": Max("code")} | _by_kind(*OUTCOMES)
        field = self.effect_field
        ranked = mentions.values_list(field).alias(posts=distinct("post")).order_by("-posts", field)
        order = sorted(ranked, key=lambda key: key != (OVERALL,))
        return Rows(mentions, [field], measures, lambda found: [_finished(self._with_effect(g)) for g in found], order)

    def doses(self) -> Sequence[Row]:
        mentions = self.of_any_drug(DOSE, "side_effect").filter(drug__in=self.members).exclude(dose="")
        groups: Any = mentions.values("dose").annotate(
            **with_confirmed("posts", Q(kind=DOSE)), **_by_kind("side_effect")
        )
        return [_finished(group) for group in groups.order_by("-posts", "dose") if group["posts"]]

    def trend(self) -> Sequence[Row]:
        """One drug's dated posts by month, or by year if they span more than four. Empty periods are left out."""
        dated = Q(drug__in=self.members, date__isnull=False)
        # The periods do not depend on the split, so that its parts can stand side by side.
        whole = self.narrowed(split="", value=None) if self.query.split else self
        first, last = whole.of_any_drug(NAMED).filter(dated).aggregate(Min("date"), Max("date")).values()
        if first is None:
            return []
        yearly = 12 * (last.year - first.year) + last.month - first.month >= _MOST_MONTHS
        # Django's TruncMonth calls Python for each row on SQLite.
        period = Left(Cast("date", CharField()), len("2024" if yearly else "2024-03"))
        columns = {"posts": NAMED, "side_effect": "side_effect", "improved": "improved"}
        rows: dict[str, Row] = defaultdict(lambda: {key: 0 for name in columns for key in with_confirmed(name)})
        for name, kind in columns.items():  # one query for all three takes twice as long
            groups: Any = self.of_any_drug(kind).filter(dated).values(period=period).annotate(**with_confirmed(name))
            for group in groups:
                rows[group["period"]] |= group
        return [_finished(rows[period]) for period in sorted(rows)]

    def heat_map(self, most_drugs: int = 10, most_effects: int = 20) -> HeatMap:
        """The commonest side effects of the drugs with most posts."""
        whole = self if self.query.drug is None else self.narrowed(drug=None)
        harms, totals = whole.of_any_drug("side_effect").exclude(effect=OVERALL), whole.drug_posts()
        candidates = [drug for drug in totals if drug][: 10 * most_drugs]
        drugs: list[str] = []
        for drug in candidates:
            if len(drugs) < most_drugs and harms.filter(drug=drug).exists():
                drugs.append(drug)
        groups = harms.filter(drug__in=drugs).values("drug", self.effect_field)
        groups = groups.annotate(its_code=Max("code"), **with_confirmed("posts"))
        cells: dict[tuple[str, str], Row] = defaultdict(Counter)
        commonest: Counter[str] = Counter()
        for group in groups.order_by("drug", self.effect_field):
            effect = group[self.effect_field] or NO_ORGAN
            cells[effect, group["drug"]] = group
            commonest[effect] += group["posts"]
        effects = [effect for effect, _ in commonest.most_common(most_effects)]
        posts, confirmed = (
            [[cells[effect, drug][measure] for drug in drugs] for effect in effects]
            for measure in ("posts", "confirmed_posts")
        )
        own_words = {effect for (effect, _), group in cells.items() if group["its_code"] == ""}
        uncoded = [] if self.query.organs else [effect for effect in effects if effect in own_words]
        return HeatMap(drugs, [totals[drug] for drug in drugs], effects, uncoded, posts, confirmed)

    @cached_property
    def _posts_by_drug(self) -> dict[str, int]:
        return _by_drug(self.of_drug(NAMED))

    @cached_property
    def _posts_of_drug(self) -> int:
        return self.of_drug(NAMED).aggregate(posts=distinct("post"))["posts"]

    def _finding_rows(self, groups: list[Row]) -> list[Row]:
        rows = [_finished({"drug": self.query.drug} | self._with_effect(group)) for group in groups]
        totals = self.drug_posts({row["drug"] for row in rows})
        return self._flagged([row | {"drug_posts": totals.get(row["drug"], 0)} for row in rows])

    def _drug_rows(self, groups: list[Row]) -> list[Row]:
        """Add to each drug its posts of each kind, and those in which it was stopped."""
        one = self.query.drug is not None
        drugs = self.members if one else [group["drug"] for group in groups]
        keys = [] if one else ["drug"]
        found: dict[tuple[str, str], Row] = defaultdict(Counter)
        for group in grouped(self.of_any_drug(*_DRUG_KINDS).filter(drug__in=drugs), ["kind", *keys]):
            found[group.get("drug", self.query.drug), group["kind"]] = group
        for group in grouped(self.of_any_drug(*KINDS).filter(drug__in=drugs, stopped=True), keys):
            found[group.get("drug", self.query.drug), "stopped"] = group
        for group in groups:
            for name in (*_DRUG_KINDS, "stopped"):
                counts = found[group["drug"], name]
                group |= {name: counts["posts"], f"confirmed_{name}": counts["confirmed_posts"]}
        return [_finished(group) for group in groups]

    def _with_effect(self, group: Row) -> Row:
        code, organ = group.pop("its_code"), group.pop("its_organ", "")
        if self.query.organs:
            group.pop("harms", None)
            return group | {"effect": group["organ"] or NO_ORGAN, "code": "", "organ": "", "coded": True}
        overall = group["effect"] == OVERALL
        return group | {"code": code, "organ": "" if overall else organ, "coded": bool(code) or overall}

    def _flagged(self, rows: list[Row]) -> list[Row]:
        """Say whether each row's effect is `serious`, and a side effect that is `unlisted` in SIDER."""
        unlisted = unlisted_test(self.project, {row["drug"] for row in rows})
        for row in rows:
            row["serious"] = bool(row.pop("harms", 0))
            row["unlisted"] = row.get("kind", "side_effect") == "side_effect" and unlisted(row["drug"], row["effect"])
        return rows


def _by_drug(named: QuerySet[Mention]) -> dict[str, int]:
    """A post has one such mention for each drug, so a plain count is a count of posts."""
    return dict(named.values_list("drug").annotate(posts=Count("post")).order_by("-posts", "drug"))


def _posts_and_people() -> dict[str, Aggregate]:
    return with_confirmed("posts") | with_confirmed("people", field="person")


def _by_kind(*kinds: str) -> dict[str, Aggregate]:
    return {name: count for kind in kinds for name, count in with_confirmed(kind, Q(kind=kind)).items()}


def _without(row: Row, *names: str) -> Row:
    return {name: value for name, value in row.items() if name not in names}


def _finished(row: Row) -> Row:
    row["confirmed"] = row.pop("confirmed_posts")  # SQL cannot use the name, which is a column's
    if "people" in row:
        row["people"] = row["people"] or None  # no post has an author
    return row


def unlisted_test(project: Project, drugs: Iterable[str]) -> Callable[[str, str], bool]:
    """Return a test of a drug and an effect: SIDER knows them both by name, and does not list the two together."""
    listed = defaultdict(set, sider_effects(project, set(drugs)))

    def unlisted(drug: str, effect: str) -> bool:
        if not (drug and listed[drug]):
            return False
        names = wordings(effect)
        return listed[drug].isdisjoint(names) and not listed[""].isdisjoint(names)

    return unlisted
