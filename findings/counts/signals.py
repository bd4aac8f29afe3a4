"""The 2×2 table of each drug and side effect, and its reporting odds ratio."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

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
        people=distinct("person"),
        its_code=Max("code"),
        harms=Count("post", filter=Q(serious=True)),
    )
    rows = [{"drug": query.drug} | group for group in groups.filter(a__gte=MIN_POSTS).order_by(*keys)]
    if not rows:
        return []

    compared = chosen.of_any_drug(NAMED).filter(chosen.comparators)
    having = chosen.of_any_drug("side_effect").filter(chosen.comparators, **{f"{field}__in": {r[field] for r in rows}})
    others = _other_posts(chosen, compared, having)
    for row in rows:
        drug, effect = row["drug"], row.pop(field)
        c = others(drug, effect)
        row |= {"b": drug_posts.get(drug, 0) - row["a"], "c": c, "d": others(drug, None) - c}
        row |= {"effect": effect or NO_ORGAN, "confirmed": row.pop("confirmed_posts"), "people": row["people"] or None}
        code, harms = row.pop("its_code"), row.pop("harms")
        row |= {"code": "", "coded": True} if query.organs else {"code": code, "coded": bool(code), "harms": harms}
    _add_odds(rows)
    return sorted(rows, key=lambda row: (-(row["low"] or 0), -row["a"]))


def _other_posts(
    chosen: Selection, compared: QuerySet[Mention], having: QuerySet[Mention]
) -> Callable[[str, str | None], int]:
    """Return a count of the comparators' posts that are not about a drug: those with an effect, or under None all."""
    field = chosen.effect_field
    if chosen.query.drug is not None:
        theirs = ~Q(drug__in=chosen.members)
        compared, having = compared.filter(theirs), having.filter(theirs)
    about = compared.exclude(_SEVERAL).values_list("drug").annotate(Count("post"))
    own = Counter[tuple[str, str | None]]({(drug, None): posts for drug, posts in about})
    reports = having.exclude(_SEVERAL).values_list("drug", field).annotate(distinct("post"))
    own.update({(drug, effect): posts for drug, effect, posts in reports})
    every = Counter[str | None]()
    for (_, effect), posts in own.items():
        every[effect] += posts

    compared, having = compared.filter(_SEVERAL), having.filter(_SEVERAL)
    if chosen.query.drug is not None:
        theirs = ~Q(post__in=chosen.of_drug(NAMED).filter(_SEVERAL).values("post"))
        every[None] += compared.filter(theirs).aggregate(posts=distinct("post"))["posts"]
        every.update(dict(having.filter(theirs).values_list(field).annotate(distinct("post"))))
        return lambda drug, effect: every[effect]
    drugs = defaultdict(list)
    for post, drug in chosen.of_any_drug(NAMED).filter(_SEVERAL).values_list("post", "drug"):
        drugs[post].append(drug)
    shared = set(compared.values_list("post", flat=True)) if chosen.query.against else drugs
    pairs = [*((post, None) for post in shared), *set(having.values_list("post", field))]
    every.update(effect for _, effect in pairs)
    own.update((drug, effect) for post, effect in pairs for drug in drugs[post])
    return lambda drug, effect: every[effect] - own[drug, effect]


def _add_odds(rows: Sequence[Row]) -> None:
    import numpy as np

    from medlabel.statistics.odds import reporting_odds

    odds = reporting_odds(*(np.array([row[cell] for row in rows]) for cell in "abcd"))
    for name in ("ratio", "low", "high"):
        for row, value in zip(rows, getattr(odds, name).tolist(), strict=True):
            row[name] = None if math.isnan(value) else float(f"{value:.7g}")
