"""The 2×2 table of each drug and side effect, and its reporting odds ratio."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Count, QuerySet

from findings.counts.rows import JoinedNumbers, Row, numbers_in
from findings.counts.selection import NO_ORGAN, Selection
from findings.mentions.models import OVERALL, Mention


def odds_rows(chosen: Selection, effects: Collection[str] | None = None) -> list[Row]:
    """Return the table and ratio of each drug and side effect with enough posts, highest lower bound first.

    A post about the drug itself is never among its comparators.
    """
    query, field = chosen.query, chosen.effect_field
    rows = _common_enough(chosen, [query.effect] if query.effect is not None else effects)
    if not rows:
        return []
    compared = chosen.posts_about(chosen.compared_drugs)
    about = {drug: chosen.posts_about(chosen.drugs_of(drug) if query.drug else [drug]) for drug in _each(rows, "drug")}
    others = {drug: len(compared) - posts.in_common(compared) for drug, posts in about.items()}
    by_effect = _each(rows, field)
    theirs = chosen.of_any_drug("side_effect").filter(chosen.comparators, **{f"{field}__in": list(by_effect)})
    listed = dict(theirs.values_list(field).annotate(JoinedNumbers("post")))
    for effect, own in by_effect.items():
        having = numbers_in(listed.get(effect))
        for row in own:
            ours = about[row["drug"]]
            c = len(having) - ours.in_common(having)
            row |= {"effect": effect or NO_ORGAN, "b": len(ours) - row["a"], "c": c, "d": others[row["drug"]] - c}
    _add_odds(rows)
    return sorted(rows, key=lambda row: (-(row["low"] or 0), -row["a"]))


def reported(chosen: Selection) -> QuerySet[Mention]:
    """The side effects that can have an odds ratio."""
    return chosen.of_drug("side_effect").exclude(effect=OVERALL).exclude(drug="")


def _common_enough(chosen: Selection, effects: Collection[str] | None) -> list[Row]:
    from medlabel.statistics.odds import MIN_POSTS

    ours = reported(chosen) if effects is None else reported(chosen).filter(chosen.having(effects))
    keys = [*["drug"] * (chosen.query.drug is None), chosen.effect_field]
    groups = ours.values_list(*keys).annotate(posts=JoinedNumbers("post")).alias(mentions=Count("post"))
    return [
        {"drug": chosen.query.drug, **dict(zip(keys, names, strict=True)), "a": a}
        for *names, posts in groups.filter(mentions__gte=MIN_POSTS).order_by(*keys)
        if (a := len(set(posts.split(",")))) >= MIN_POSTS
    ]


def _each(rows: Sequence[Row], field: str) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        found[row[field]].append(row)
    return found


def _add_odds(rows: Sequence[Row]) -> None:
    import numpy as np

    from medlabel.statistics.odds import reporting_odds

    odds = reporting_odds(*(np.array([row[cell] for row in rows]) for cell in "abcd"))
    for name in ("ratio", "low", "high"):
        for row, value in zip(rows, getattr(odds, name).tolist(), strict=True):
            row[name] = None if math.isnan(value) else float(f"{value:.7g}")
