"""What each kind of import gives the pipeline: a way to store its files, and a way to take them out again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.utils import timezone

from annotate.jobs.work import Commit, Work
from annotate.models import Import
from medlabel.formats.records import Source


@dataclass(frozen=True)
class UndoPlan:
    """What undoing an import would do, as counts by title."""

    goes: dict[str, int]
    stays: dict[str, int]
    worked_on: int = 0  # its posts that hold someone's work

    @property
    def version(self) -> str:
        """A request to undo names this, so that it does no more than its sender was shown."""
        return sha256(repr(self).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Importer:
    # Reads and checks all of the files before it writes, and ends by calling `finish`. It may be cut off and run again.
    store: Callable[[Work, Import, Sequence[Source]], None]
    plan_undo: Callable[[Import], UndoPlan]
    # Removes what only this import holds, in short transactions, and yields the share that is done after each.
    remove: Callable[[Import, Commit], Iterator[float]]


def finish(record: Import, report: dict[str, Any]) -> None:
    """Call this in the import's last transaction."""
    record.stored, record.report = timezone.now(), report
    record.save(update_fields=["stored", "report"])
