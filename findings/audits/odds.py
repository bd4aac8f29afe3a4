"""Odds ratios where audits cover both the drug and its comparators, and which of them are signals."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from findings.audits.results import Estimator, FramePart
from findings.counts.rows import Row
from findings.mentions.models import OVERALL
from medlabel.statistics.tallies import Flag, Tally, tally_of

if TYPE_CHECKING:
    from medlabel.statistics.odds import Side

AUDITED_KEYS = ("checked", "signal", "q", "estimated_a", "estimated_b", "estimated_c", "estimated_d")
_KIND = "side_effect"


class AuditedOdds:
    def __init__(self, estimator: Estimator) -> None:
        self.estimator, self.chosen = estimator, estimator.chosen
        self._others: dict[str, list[tuple[FramePart, FramePart]]] = {}
        self._counted: dict[tuple[int, str], tuple[dict[Flag, Set[int]], Set[int], Tally]] = {}  # by part and effect

    def add_to(self, rows: Iterable[Row]) -> None:
        """Give each row the AUDITED_KEYS. A checked row's ratio and interval become those of the estimates."""
        from medlabel.statistics.estimates import estimate
        from medlabel.statistics.odds import FALSE_DISCOVERY_RATE, audited_odds

        by_value: dict[str | None, AuditedOdds] = {None: self}
        rows = list(rows)
        self.estimator.load({row["drug"] for row in rows})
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
        p_values, tests = dict[tuple[str, str], float](), 0
        title = self.chosen.query.drug
        drugs = list(self.estimator.confirmed) if title is None else [title]
        confirmed = {drug: self._confirmed(self.chosen.drugs_of(drug)) for drug in drugs}
        self.estimator.load(drug for drug, ours in confirmed.items() if max(ours.values(), default=0) >= MIN_POSTS)
        for drug, ours in confirmed.items():
            tested = [effect for effect, posts in ours.items() if posts >= MIN_POSTS]
            if tested and self._comparators(drug):
                p_values |= {(drug, effect): audited_p_value(*self._both(drug, effect)) for effect in tested}
                # Had the comparators' reports fallen to the drug, their effects would have been tested too.
                tests += len(self._reported_of_comparators.union(tested))
        return dict(zip(p_values, q_values(list(p_values.values()), tests), strict=True))

    def _sides(self, drug: str, effect: str) -> "tuple[Side, Side] | None":
        return self._both(drug, effect) if self.estimator.audits and self._comparators(drug) else None

    def _both(self, drug: str, effect: str) -> "tuple[Side, Side]":
        from medlabel.statistics.odds import Side

        own, others, posts = self.estimator.part(drug), Tally(), 0
        assert own, "Only an audited drug has comparators."
        for at, (part, shared) in enumerate(self._comparators(drug)):
            rates = part.progress.rates[_KIND]
            if (at, effect) not in self._counted:
                flagged, found = part.flagged(_KIND, effect), self.estimator.found(part.drugs, _KIND, effect)
                self._counted[at, effect] = flagged, found, tally_of(part.sample, flagged, found, rates)
            flagged, found, whole = self._counted[at, effect]
            few = {flag: posts & shared.posts for flag, posts in flagged.items()}
            others += whole - tally_of(shared.sample, few, found, rates)
            posts += part.size - shared.size
        return Side(own.size, self.estimator.tally(own, _KIND, effect)), Side(posts, others)

    def _comparators(self, drug: str) -> list[tuple[FramePart, FramePart]]:
        """Return each part of the comparators' posts, with those in it that are about the drug too and so do not count.

        There are none unless both sides are audited, and some of each part's other posts have been read.
        """
        if drug not in self._others:
            own, pairs = self.estimator.part(drug), []
            if own:
                pairs = [(part, replace(part, sample=part.sample.within(own.posts))) for part in self._comparator_parts]
            left = [(part, shared) for part, shared in pairs if part.size > shared.size]
            begun = all(part.read > shared.read or part.unsettled == shared.unsettled for part, shared in left)
            self._others[drug] = pairs if left and begun else []
        return self._others[drug]

    @cached_property
    def _compared(self) -> list[str]:
        own = self.chosen.drugs_of(self.chosen.query.drug) if self.chosen.query.drug else ()
        return [drug for drug in self.chosen.compared_drugs if drug not in own]

    @cached_property
    def _comparator_parts(self) -> list[FramePart]:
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
        parts: list[FramePart] = []
        for progress in filter(served.__contains__, ranked):
            all_others = not (progress.audit.drug or self.chosen.query.against)
            part = self.estimator.part_of(progress, served[progress], any_drug=all_others)
            # A post about two comparators goes to the first of their audits, and can report an effect of either.
            sample = part.sample
            for earlier in parts:
                sample = sample.without(earlier.posts)
            parts.append(replace(part, drugs=self._compared, sample=sample))
        return parts

    @cached_property
    def _reported_of_comparators(self) -> set[str]:
        from medlabel.statistics.odds import MIN_POSTS

        return {effect for effect, posts in self._confirmed(self._compared).items() if posts >= MIN_POSTS}

    def _confirmed(self, drugs: Iterable[str]) -> Counter[str]:
        """Count the posts in which people have confirmed each side effect of the drugs."""
        found: dict[str, set[int]] = defaultdict(set)
        for drug in drugs:
            for (kind, effect), posts in self.estimator.confirmed.get(drug, {}).items():
                if kind == _KIND and effect != OVERALL:
                    found[effect] |= posts
        return Counter({effect: len(posts) for effect, posts in found.items()})


def ranked(rows: Iterable[Row]) -> list[Row]:
    """Put the signals first, and then the highest lower bounds."""
    return sorted(rows, key=lambda row: (not row["signal"], -(row["low"] or 0)))
