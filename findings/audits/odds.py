"""Odds ratios where audits cover both the drug and its comparators, and which of them are signals."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from findings.audits.results import Estimator, Part
from findings.counts.rows import Row
from findings.mentions.models import NAMED, OVERALL
from medlabel.statistics.tallies import Tally

if TYPE_CHECKING:
    from medlabel.statistics.odds import Side

AUDITED_KEYS = ("checked", "signal", "q", "estimated_a", "estimated_b", "estimated_c", "estimated_d")
_KIND = "side_effect"


class AuditedOdds:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.chosen = estimator, estimator.chosen
        self._others: dict[str, list[Part]] = {}

    def add_to(self, rows: Iterable[Row]) -> None:
        """Give each row the AUDITED_KEYS. A checked row's ratio and interval become those of the estimates."""
        from medlabel.statistics.estimates import estimate
        from medlabel.statistics.odds import FALSE_DISCOVERY_RATE, audited_odds

        by_value: dict[str | None, AuditedOdds] = {None: self}
        for row in rows:
            if row.get("split") not in by_value:
                by_value[row["split"]] = AuditedOdds(self.estimator.narrowed(value=row["split"]))
            own = by_value[row.get("split")]
            row |= dict.fromkeys(AUDITED_KEYS) | {"checked": False, "signal": False}
            if sides := own._sides(row["drug"], row["effect"]):
                ratio, low, high = (float(f"{value:.7g}") for value in audited_odds(*sides))
                q = own.q_values.get((row["drug"], row["effect"]))
                a, c = (round(estimate(side.tally).value) for side in sides)
                signal = q is not None and q <= FALSE_DISCOVERY_RATE and low > 1
                values = True, signal, q, a, sides[0].posts - a, c, sides[1].posts - c
                row |= {"ratio": ratio, "low": low, "high": high} | dict(zip(AUDITED_KEYS, values, strict=True))

    def signals_first(self, rows: Iterable[Row]) -> list[Row]:
        """Bring the rows that may be signals to the top, without working out every interval."""
        from medlabel.statistics.odds import FALSE_DISCOVERY_RATE

        def is_discovery(row: Row) -> bool:
            q = self.q_values.get((row["drug"], row["effect"]), 1)
            return q <= FALSE_DISCOVERY_RATE and (row["ratio"] or 0) > 1

        return sorted(rows, key=is_discovery, reverse=True)

    @cached_property
    def q_values(self) -> dict[tuple[str, str], float]:
        """By drug and effect, for the whole table, whichever page or effect is being looked at."""
        from medlabel.statistics.odds import MIN_POSTS, audited_p_value, q_values

        if not self.estimator.audits:
            return {}
        p_values, tests = {}, 0
        title = self.chosen.query.drug
        for drug in list(self.estimator.confirmed) if title is None else [title]:
            ours = self._confirmed(self.estimator.members(drug))
            tested = [effect for effect, posts in ours.items() if posts >= MIN_POSTS]
            if tested and self._comparators(drug):
                p_values |= {(drug, effect): audited_p_value(*self._both(drug, effect)) for effect in tested}
                # Had the comparators' reports fallen to the drug, their effects would have been tested too.
                tests += sum(posts >= MIN_POSTS for posts in (self._confirmed_in_comparators | ours).values())
        return dict(zip(p_values, q_values(list(p_values.values()), tests), strict=True))

    def _sides(self, drug: str, effect: str) -> "tuple[Side, Side] | None":
        return self._both(drug, effect) if self.estimator.audits and self._comparators(drug) else None

    def _both(self, drug: str, effect: str) -> "tuple[Side, Side]":
        from medlabel.statistics.odds import Side

        def side(parts: list[Part]) -> Side:
            tally = sum((self.estimator.tally(part, _KIND, effect) for part in parts), Tally())
            return Side(sum(part.size for part in parts), tally)

        return side([part] if (part := self.estimator.part(drug)) else []), side(self._comparators(drug))

    def _comparators(self, drug: str) -> list[Part]:
        """Return the comparators' posts that are not about the drug, each in one part. None unless all are audited."""
        if drug not in self._others:
            own, parts = self.estimator.part(drug), []
            taken = set(own.posts) if own else set()
            for part in self._comparator_parts if own else ():
                parts.append(replace(part, sample=part.sample.without(taken)))
                taken |= part.posts if len(self._comparator_parts) > 1 else set()
            parts = [part for part in parts if part.size]
            self._others[drug] = parts if all(part.informs for part in parts) else []
        return self._others[drug]

    @cached_property
    def _compared(self) -> list[str]:
        named = self.chosen.of_any_drug(NAMED).filter(self.chosen.comparators)
        own = self.estimator.members(self.chosen.query.drug) if self.chosen.query.drug else ()
        return sorted(set(named.values_list("drug", flat=True).distinct()) - set(own))

    @cached_property
    def _comparator_parts(self) -> list[Part]:
        """One part for each audit that serves some comparators, or none if one of them has no audit."""
        begun = [each for each in self.estimator.audits if each.sample.sampled or not each.sample.rest]
        latest = {each.audit.drug: each for each in begun}.values()
        ranked = sorted(latest, key=lambda each: (not each.audit.drug, -len(each.sample.sampled)))
        served = defaultdict(list)
        for drug in self._compared:
            progress = next((each for each in ranked if not each.audit.drug or drug in each.members), None)
            if progress is None:
                return []
            served[progress].append(drug)
        # A post about two comparators goes to the first of their audits, and reports an effect of either.
        return [
            replace(self.estimator.part_of(progress, served[progress]), drugs=self._compared)
            for progress in ranked
            if progress in served
        ]

    @cached_property
    def _confirmed_in_comparators(self) -> Counter[str]:
        return self._confirmed(self._compared)

    def _confirmed(self, drugs: Iterable[str]) -> Counter[str]:
        """Count the posts in which people have confirmed each side effect of the drugs."""
        found = defaultdict(set)
        for drug in drugs:
            for (kind, effect), posts in self.estimator.confirmed.get(drug, {}).items():
                if kind == _KIND and effect != OVERALL:
                    found[effect] |= posts
        return Counter({effect: len(posts) for effect, posts in found.items()})
