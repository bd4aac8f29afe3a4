"""The 2×2 table of each drug and side effect, and its reporting odds ratio."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import Count, Max, Q, QuerySet

from findings.counts.rows import Row, distinct
from findings.counts.selection import NO_ORGAN, Selection
from findings.mentions.models import NAMED, OVERALL, Mention

# Most posts are about one drug. They need no DISTINCT, and only the others can be on both sides of a table.
_SEVERAL = Q(several=True)


def signal_rows(chosen: Selection, drug_posts: Mapping[str, int], effects: Collection[str] | None) -> list[Row]:
    """A post about the drug itself is never among its comparators."""
    from medlabel.statistics.odds import MIN_POSTS

    query, field = chosen.query, chosen.effect_field
    ours = chosen.of_drug("side_effect").filter(drug__gt="").exclude(effect=OVERALL)
    effects = [query.effect] if query.effect is not None else effects
    ours = ours if effects is None else ours.filter(chosen.having(effects))
    keys = [*["drug"] * (query.drug is None), field]
    groups = ours.values(*keys).annotate(
        a=distinct("post"),
        confirmed_posts=distinct("post", Q(confirmed=True)),
        a_with_others=distinct("post", _SEVERAL),
        people=distinct("person"),
        its_code=Max("code"),
        harms=Count("post", filter=Q(serious=True)),
    )
    rows = [{"drug": query.drug} | group for group in groups.filter(a__gte=MIN_POSTS).order_by(*keys)]
    if not rows:
        return []

    compared = chosen.of_any_drug(NAMED).filter(chosen.comparators)
    having = chosen.of_any_drug("side_effect").filter(chosen.comparators, **{f"{field}__in": {r[field] for r in rows}})
    if query.drug is not None:
        theirs = ~Q(drug__in=chosen.members) & ~(
            _SEVERAL & Q(post__in=chosen.of_drug(NAMED).filter(_SEVERAL).values("post"))
        )
        compared, having = compared.filter(theirs), having.filter(theirs)
    every = sum(compared.aggregate(one=Count("post", filter=~_SEVERAL), more=distinct("post", _SEVERAL)).values())
    with_effect = dict(having.values_list(field).annotate(distinct("post")))
    # Of those, the posts that are about a row's own drug. For one drug they are left out already.
    own = _own_posts(chosen, compared, having, rows) if query.drug is None else defaultdict(Counter)
    for row in rows:
        drug, effect = row["drug"], row.pop(field)
        del row["a_with_others"]
        c = with_effect.get(effect, 0) - own[drug][effect]
        row |= {"b": drug_posts.get(drug, 0) - row["a"], "c": c, "d": every - own[drug][None] - c}
        row |= {"effect": effect or NO_ORGAN, "confirmed": row.pop("confirmed_posts"), "people": row["people"] or None}
        code, harms = row.pop("its_code"), row.pop("harms")
        row |= {"code": "", "coded": True} if query.organs else {"code": code, "coded": bool(code), "harms": harms}
    _add_odds(rows)
    return sorted(rows, key=lambda row: (-(row["low"] or 0), -row["a"]))


def _own_posts(
    chosen: Selection, compared: QuerySet[Mention], having: QuerySet[Mention], rows: Sequence[Row]
) -> dict[str, Counter[str | None]]:
    """Count the comparators' posts that are also about each drug: by effect, and under None all of them."""
    field = chosen.effect_field
    said: dict[int, set[str | None]] = defaultdict(set)
    for post, effect in having.filter(_SEVERAL).values_list("post", field):
        said[post].add(effect)
    shared = set(compared.filter(_SEVERAL).values_list("post", flat=True)) if chosen.query.against else None
    found: dict[str, list[str | None]] = defaultdict(list)
    named = chosen.of_any_drug(NAMED).filter(_SEVERAL, drug__in={row["drug"] for row in rows})
    for post, drug in named.values_list("post", "drug"):
        if shared is None or post in shared:
            found[drug] += (None, *said.get(post, ()))
    own = defaultdict(Counter, {drug: Counter(effects) for drug, effects in found.items()})
    alone = dict(compared.exclude(_SEVERAL).values_list("drug").annotate(Count("post")))
    for drug, posts in alone.items():
        own[drug][None] += posts
    for row in rows:
        own[row["drug"]][row[field]] += row["a"] - row["a_with_others"] if row["drug"] in alone else 0
    return own


def _add_odds(rows: Sequence[Row]) -> None:
    import numpy as np

    from medlabel.statistics.odds import reporting_odds

    odds = reporting_odds(*(np.array([row[cell] for row in rows]) for cell in "abcd"))
    for name in ("ratio", "low", "high"):
        for row, value in zip(rows, getattr(odds, name).tolist(), strict=True):
            row[name] = None if math.isnan(value) else float(f"{value:.7g}")
