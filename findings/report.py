"""A project's findings under one query: what the pages, the downloads, the API and the command all read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from annotate.models import Member, Project
from findings import tables
from findings.evidence import Evidence, wanted_names
from findings.flags import serious_events, serious_test, unlisted_test
from findings.ledger import Ints, Mask, Names
from findings.packing import Labeller
from findings.query import Query
from findings.store import select
from findings.tables import Rows
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.learning.rules.kinds import BY_SLUG, EFFECT_KINDS, HARMS, Kind
from medlabel.text.drugs import drug_of

_MOST_SOURCES = 200


class Report:
    def __init__(self, project: Project, query: Query) -> None:
        self.project, self.chosen = project, select(project, query)
        self.names = self.chosen.ledger.names
        drug = query.drug and self._counted_as(query.drug)
        self.query = replace(query, drug=drug, against=tuple(map(self._counted_as, query.against)))
        self._wanted = wanted_names(self.chosen, self.query)

    @property
    def labelled_by(self) -> dict[str, int]:
        counts = np.bincount(self.chosen.best_labellers, minlength=len(Labeller))
        return {labeller.name.lower(): int(counts[labeller]) for labeller in Labeller}

    @property
    def sources(self) -> list[str]:
        """The sources with most posts, by name."""
        column = self.chosen.ledger.posts["source"]
        commonest = _commonest(np.bincount(column[column > 0]), _MOST_SOURCES)
        return [self.names["source"].text(number) for number in sorted(commonest)]

    @property
    def has_dates(self) -> bool:
        return bool(self.chosen.ledger.posts["day"].any())

    @cached_property
    def has_authors(self) -> bool:
        return bool(self.chosen.ledger.posts["author"].any())

    @property
    def has_organs(self) -> bool:
        return self.query.organs or any(entry.organ for entry in self.names["effect"].entries)

    @property
    def unlinked(self) -> int:
        """The posts with a side effect that could not be linked to a drug."""
        return int(self.chosen.texts(self.chosen.rows([Kind.SIDE_EFFECT], drug=0)).sum())

    def findings(self, *kinds: Kind) -> Rows[tables.Finding]:
        asked = kinds or [BY_SLUG[slug] for slug in self.query.kind if BY_SLUG[slug] in EFFECT_KINDS]
        return tables.findings(self.chosen, asked if asked or self.query.kind else EFFECT_KINDS, **self._wanted)

    def serious(self) -> Rows[tables.Finding]:
        """Every harm on the serious list, from a single post up."""
        chosen = select(self.project, replace(self.query, organs=False)) if self.query.organs else self.chosen
        serious = _serious(chosen.ledger.names["effect"], self._events)
        return tables.findings(chosen, HARMS, effect=serious, **{"drug": self._drug} if "drug" in self._wanted else {})

    def signals(self) -> Rows[tables.Signal]:
        return tables.signals(self.chosen, self.query.against, **self._wanted)

    def drugs(self) -> Rows[tables.Drug]:
        return tables.drugs(self.chosen, **{"drug": self._drug} if "drug" in self._wanted else {})

    def drug_names(self, most: int) -> list[str]:
        """The drugs with most posts."""
        return [self.names["drug"].text(number) for number in _commonest(self.chosen.drug_posts, most)]

    def outcomes(self) -> Rows[tables.Outcome]:
        return tables.outcomes(self.chosen, self._drug)

    def doses(self) -> Rows[tables.Dose]:
        return tables.doses(self.chosen, self._drug)

    def trend(self) -> list[tables.Period]:
        return tables.trend(self.chosen, self._drug)

    def heat_map(self) -> tables.HeatMap:
        return tables.heat_map(self.chosen)

    def evidence(self, member: Member) -> Evidence:
        return Evidence(member, self.chosen, self.query)

    def flagged(self, rows: Iterable[tables.Finding | tables.Signal]) -> Iterator[dict[str, Any]]:
        """Add to each row whether its effect is `serious`, and a side effect that is `unlisted` in SIDER."""
        for batch in batches(rows, 5000):
            unlisted = unlisted_test(self.project, {row.drug for row in batch})
            for row in batch:
                kind = BY_SLUG[getattr(row, "kind", Kind.SIDE_EFFECT.slug)]
                yield row._asdict() | {
                    "serious": kind in HARMS and self._is_serious(row.effect, row.code),
                    "unlisted": kind == Kind.SIDE_EFFECT and unlisted(row.drug, row.effect),
                }

    def table(self, name: str) -> Sequence[Any]:
        return getattr(self, name)()

    def _counted_as(self, drug: str) -> str:
        """Let a user ask for Zoloft."""
        return drug if drug in self.names["drug"].numbers else drug_of(drug)

    @cached_property
    def _is_serious(self) -> Any:
        return serious_test(self._events)

    @cached_property
    def _events(self) -> tuple[str, ...]:
        return tuple(serious_events(self.project))

    @property
    def _drug(self) -> int:
        if "drug" not in self._wanted:
            raise UserError("This table is of one drug. Name it with “drug”.")
        return self._wanted["drug"]


@lru_cache(maxsize=2)
def _serious(effects: Names, events: tuple[str, ...]) -> Mask:
    is_serious = serious_test(events)
    return np.array([is_serious(entry.text, entry.code) for entry in effects.entries])


def _commonest(counts: Ints, most: int) -> list[int]:
    """Return the numbers with the highest counts, other than that of the blank name."""
    return [number for number in np.argsort(-counts[1:], kind="stable")[:most] + 1 if counts[number]]
