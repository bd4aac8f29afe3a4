"""The 2×2 table of each drug and side effect, and its reporting odds ratio."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Count, Max, Q

from findings.counts.rows import JoinedNumbers, Row, numbers_in, post_ids
from findings.counts.selection import NO_ORGAN, Selection
from findings.mentions.models import NAMED, OVERALL


def signal_rows(chosen: Selection, effects: Collection[str] | None) -> list[Row]:
    """A post about the drug itself is never among its comparators."""
    from medlabel.statistics.odds import Outside

    query, field = chosen.query, chosen.effect_field
    rows = _reported(chosen, [query.effect] if query.effect is not None else effects)
    if not rows:
        return []
    named = chosen.of_drug(NAMED)
    if query.drug is None:
        about = {drug: numbers_in(posts) for drug, posts in named.values_list("drug").annotate(JoinedNumbers("post"))}
    else:
        about = {query.drug: post_ids(named)}
    drugs: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        drugs[row[field]].append(row["drug"])
    compared, outside = chosen.of_any_drug(NAMED).filter(chosen.comparators), Outside(about)
    others = outside.counts(post_ids(compared), {row["drug"] for row in rows})
    having = chosen.of_any_drug("side_effect").filter(chosen.comparators, **{f"{field}__in": list(drugs)})
    listed = dict(having.values_list(field).annotate(JoinedNumbers("post")))
    with_effect = {effect: outside.counts(numbers_in(listed.get(effect)), own) for effect, own in drugs.items()}
    for row in rows:
        drug, effect = row["drug"], row.pop(field)
        c = with_effect[effect][drug]
        row |= {"b": len(about.get(drug, ())) - row["a"], "c": c, "d": others[drug] - c}
        row["effect"], code, harms = effect or NO_ORGAN, row.pop("code"), row.pop("harms")
        row |= {"code": "", "coded": True} if query.organs else {"code": code, "coded": bool(code), "harms": harms}
    _add_odds(rows)
    return sorted(rows, key=lambda row: (-(row["low"] or 0), -row["a"]))


def _reported(chosen: Selection, effects: Collection[str] | None) -> list[Row]:
    """Return each drug and side effect that has enough posts."""
    from medlabel.statistics.odds import MIN_POSTS

    ours = chosen.of_drug("side_effect").filter(drug__gt="").exclude(effect=OVERALL)
    ours = ours if effects is None else ours.filter(chosen.having(effects))
    keys = [*["drug"] * (chosen.query.drug is None), chosen.effect_field]
    groups = ours.values_list(*keys).annotate(
        mentions=Count("post"),
        posts=JoinedNumbers("post"),
        confirmed_posts=JoinedNumbers("post", filter=Q(confirmed=True)),
        people=JoinedNumbers("person"),
        its_code=Max("code"),
        harms=Count("post", filter=Q(serious=True)),
    )
    rows: list[Row] = []
    for *names, _, posts, confirmed, people, code, harms in groups.filter(mentions__gte=MIN_POSTS).order_by(*keys):
        if (a := len(numbers_in(posts))) >= MIN_POSTS:
            row = {"drug": chosen.query.drug, **dict(zip(keys, names, strict=True)), "a": a}
            row |= {"confirmed": len(numbers_in(confirmed)), "people": len(numbers_in(people)) or None}
            rows.append(row | {"code": code, "harms": harms})
    return rows


def _add_odds(rows: Sequence[Row]) -> None:
    import numpy as np

    from medlabel.statistics.odds import reporting_odds

    odds = reporting_odds(*(np.array([row[cell] for row in rows]) for cell in "abcd"))
    for name in ("ratio", "low", "high"):
        for row, value in zip(rows, getattr(odds, name).tolist(), strict=True):
            row[name] = None if math.isnan(value) else float(f"{value:.7g}")
