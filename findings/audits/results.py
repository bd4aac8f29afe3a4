"""The estimates that audits give for the rows of the findings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import QuerySet

from findings.audits.models import Audit
from findings.audits.progress import AuditProgress, PostsNow
from findings.audits.samples import ANY_DRUG, ANY_EFFECT, effect_key
from findings.counts.rows import Row
from findings.counts.selection import NO_ORGAN, Selection
from findings.mentions.models import Mention
from medlabel.statistics.tallies import Flag, Sample, Tally, flagged_posts, tally_of
from medlabel.text.statements import KINDS, OTHER

ESTIMATE_KEYS = ("estimate", "low", "high", "share", "share_low", "share_high", "frame", "audit", "exact")
_FLAGS = {str(flag.value): flag for flag in Flag}

Confirmed = dict[str, dict[tuple[str, str], set[int]]]  # by drug, then by kind and effect: the posts


@dataclass(frozen=True)
class FramePart:
    """The posts of an audit's frame that were about some drugs at the draw, and that pass the filters."""

    progress: AuditProgress
    drugs: Collection[str]
    sample: Sample
    frozen: Sequence[Any]  # each drug's flags

    @cached_property
    def posts(self) -> Set[int]:
        return self.sample.known | self.sample.sampled | self.sample.rest

    @cached_property
    def size(self) -> int:
        """The number of its posts that are still in the study."""
        parts = self.sample.known, self.sample.sampled, self.sample.rest
        return sum(len(posts) - len(self.progress.gone & posts) for posts in parts)

    @cached_property
    def read(self) -> int:
        """The number of posts in its random sample that people have read."""
        return len(self.sample.sampled - self.progress.gone)

    @property
    def read_before(self) -> int:
        """The number of its posts that are counted exactly, outside that sample."""
        return len(self.sample.known - self.progress.gone)

    @property
    def unsettled(self) -> int:
        return len(self.sample.rest) - len(self.sample.settled)

    @property
    def informs(self) -> bool:
        return self.size > 0 and (self.read > 0 or not self.unsettled)

    def flagged(self, kind: str, effect: str | None) -> dict[Flag, Set[int]]:
        """Return the posts that were flagged for one effect, or for any of that kind."""
        key = ANY_EFFECT if effect is None else effect_key(effect)
        effects = [own.get(kind, {}).get(key, {}) for own in self.frozen]
        return flagged_posts((_FLAGS[flag], posts) for each in effects for flag, posts in each.items())


class Estimator:
    """All that audits say under one query's filters."""

    def __init__(self, chosen: Selection, audits: Sequence[AuditProgress] | None = None) -> None:
        self.chosen = chosen
        if audits is None:
            posts = PostsNow(chosen)
            audits = [AuditProgress(audit, posts) for audit in _audits_for(chosen)]
        self.audits = audits
        self._parts: dict[str, FramePart | None] = {}

    def narrowed(self, **filters: Any) -> "Estimator":
        same = replace(self.chosen.query, **filters) == self.chosen.query
        return self if same else Estimator(self.chosen.narrowed(**filters), self.audits)

    def load(self, titles: Iterable[str]) -> None:
        """Fetch what is frozen of all a table's drugs at once."""
        members = {title: self.chosen.drugs_of(title) for title in titles if title}
        for each in self.audits:
            drugs = {drug for title, own in members.items() if _covers(each, title, own) for drug in own}
            each.frozen(drugs, self.chosen.query.organs)

    def part(self, title: str) -> FramePart | None:
        """Return what the best audit of a drug or group has of it.

        A newer audit takes over from an older one of the same drug once its reading has begun. Among the rest, the
        one with most posts read serves. Neither rule looks at what was found.
        """
        if title not in self._parts:
            drugs = self.chosen.drugs_of(title)
            covering = [each for each in self.audits if title and _covers(each, title, drugs)]
            parts = [self.part_of(each, drugs) for each in covering]
            latest = {part.progress.audit.drug: part for part in parts if part.informs}
            self._parts[title] = max(reversed(latest.values()), key=lambda part: part.read, default=None)
        return self._parts[title]

    def part_of(self, progress: AuditProgress, drugs: Collection[str], any_drug: bool = False) -> FramePart:
        from medlabel.statistics.id_sets import IdSet

        frozen = progress.frozen([ANY_DRUG] if any_drug else drugs, self.chosen.query.organs)
        about = IdSet.of(*(posts for posts, _ in frozen))
        sample = progress.sample.within(about if self._passing is None else about & self._passing)
        # In a frame of several drugs, people find posts whose drug the model missed. They add no more than themselves.
        confirmed = IdSet.of([post for drug in drugs for own in self.confirmed.get(drug, {}).values() for post in own])
        sample = replace(sample, known=sample.known | ((confirmed - about) & progress.frame))
        return FramePart(progress, drugs, sample, [flags for _, flags in frozen])

    @cached_property
    def confirmed(self) -> Confirmed:
        """What people have confirmed of every drug, under the query's other filters."""
        chosen = self.narrowed(drug=None, effect=None).chosen
        # SQLite needs the first to allow the small index of confirmed mentions, and the second to prefer it.
        mentions = chosen.mentions(*KINDS).filter(confirmed=True, confirmed__in=[True])
        if all(each.audit.drug for each in self.audits):
            rules = chosen.rules
            titles = [each.audit.drug for each in self.audits]
            drugs = {rules.after_merges(drug) for title in titles for drug in self.chosen.drugs_of(title)}
            mentions = mentions.filter(drug__in=drugs.union(*(each.members for each in self.audits)))
        return _by_finding(mentions, chosen.effect_field)

    def found(self, drugs: Iterable[str], kind: str, effect: str | None) -> Set[int]:
        """Return the posts in which people have confirmed one effect of the drugs, or any of that kind."""
        from medlabel.statistics.id_sets import IdSet

        having = self._by_effect.get((kind, effect), {})
        return IdSet.of([post for drug in having.keys() & drugs for post in having[drug]])

    @cached_property
    def _by_effect(self) -> dict[tuple[str, str | None], dict[str, set[int]]]:
        found: dict[tuple[str, str | None], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for drug, own in self.confirmed.items():
            for (kind, effect), posts in own.items():
                found[kind, effect][drug] = posts
                found[kind, None][drug] |= posts
        return found

    def tally(self, part: FramePart, kind: str, effect: str | None) -> Tally:
        found = self.found(part.drugs, kind, effect)
        # The flags' rates are those of whole findings, and far too high for a small part such as reasons for stopping.
        query = self.chosen.query
        rare = query.stopped or query.strong or query.dose or query.period or OTHER in (query.who, query.value)
        rates = {Flag.COUNTED: 0.0} if rare else part.progress.rates[kind]
        return tally_of(part.sample, part.flagged(kind, effect), found, rates)

    def estimated(self, title: str, kind: str, effect: str | None) -> Row | None:
        """Return the ESTIMATE_KEYS of a finding, or None if no audit has read any of the drug's posts."""
        part = self.part(title)
        if part is None:
            return None
        from medlabel.statistics.estimates import estimate

        # The shares are those of the whole numbers, or two rows with the same estimate would differ in share.
        counts = [round(count) for count in estimate(self.tally(part, kind, effect))]
        shares = [round(count / part.size, 6) for count in counts]
        basis = part.size, part.progress.audit.pk, not part.unsettled
        return dict(zip(ESTIMATE_KEYS, [*counts, *shares, *basis], strict=True))

    def add_to(self, rows: Iterable[Row]) -> None:
        """A finding's row gains the ESTIMATE_KEYS. A row with a column for each kind gains them under `estimates`."""
        by_value: dict[str | None, Estimator] = {None: self}
        rows = list(rows) if self.audits else []
        titles = [row.get("drug") or self.chosen.query.drug or "" for row in rows]
        self.load(set(titles))
        for row, title in zip(rows, titles, strict=True):
            if row.get("split") not in by_value:
                by_value[row["split"]] = self.narrowed(value=row["split"])
            own = by_value[row.get("split")]
            if "kind" in row:
                row |= own.estimated(title, row["kind"], row["effect"]) or {}
            elif own.part(title):
                row["estimates"] = {
                    kind: own.estimated(title, kind, row.get("effect")) for kind in KINDS if kind in row
                }

    @cached_property
    def _passing(self) -> Set[int] | None:
        """The posts that pass the filters, whether or not they are excluded, or None for all."""
        return self.chosen.passing_posts(left_out_too=True) if self.chosen.of_post else None


def _audits_for(chosen: Selection) -> Iterable[Audit]:
    """People choose which posts to label and what to check, so those views are no part of any frame."""
    if chosen.query.gold or chosen.query.confirmed:
        return ()
    return chosen.project.audits.filter(withdrawn=False).order_by("pk")


def _covers(progress: AuditProgress, title: str, drugs: Collection[str]) -> bool:
    return progress.audit.drug in ("", title) or progress.members.issuperset(drugs)


def _by_finding(mentions: QuerySet[Mention], effect_field: str) -> Confirmed:
    found: Confirmed = defaultdict(lambda: defaultdict(set))
    for drug, kind, effect, post in mentions.values_list("drug", "kind", effect_field, "post"):
        found[drug][kind, effect or NO_ORGAN].add(post)
    return found
