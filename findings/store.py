"""Loading a project's ledger, which each process keeps until it changes."""

import threading
from collections.abc import Container
from functools import lru_cache

from django.db import connection

from annotate.models import Project
from findings.counting import Selection
from findings.ledger import Change, Entry, Ledger, unpack
from findings.models import Correction, Name, Reading, Summary
from findings.query import Query
from findings.snapshot import load_snapshot

_loading = threading.Lock()  # a page and its charts ask at once, and one load serves them all
_NOTHING = unpack(b"", b"", [])


def select(project: Project, query: Query) -> Selection:
    summary = Summary.objects.filter(project=project).first() or Summary()
    with _loading:
        ledger = _corrected(_counted(project.pk, summary.readings_stamp), project.pk, summary.corrections_stamp)
    ledger = ledger.by_organ if query.organs else ledger
    return Selection(ledger, ledger.post_mask(query.since, query.until, query.source, query.gold))


def read_ledger(project_id: int, used: Container[int] | None = None) -> Ledger:
    """Read every post's row, with all the names or those that are `used`."""
    rows = Reading.objects.filter(project=project_id).order_by("pk").values_list("head", "statements")
    with connection.cursor() as cursor:  # the ORM would double the time
        cursor.execute(*rows.query.sql_with_params())
        readings = cursor.fetchall()
    names = Name.objects.filter(project=project_id).values_list("pk", "role", "text", "code", "organ")
    named = [name for name in names if used is None or name[0] in used]
    return unpack(b"".join([row[0] for row in readings]), b"".join([row[1] for row in readings]), named)


def _counted(project_id: int, stamp: str) -> Ledger:
    """Return the last finished count, unless it holds a post that has since been removed."""
    if not stamp:
        return _NOTHING
    readings, ledger = Reading.objects.filter(project=project_id), _snapshot(project_id, stamp)
    if ledger and readings.filter(pk__lte=int(ledger.posts["post"].max(initial=0))).count() == len(
        ledger.posts["post"]
    ):
        return ledger
    return _from_rows(project_id, stamp, readings.count())


_snapshot = lru_cache(maxsize=2)(load_snapshot)


@lru_cache(maxsize=2)
def _from_rows(project_id: int, stamp: str, count: int) -> Ledger:
    return read_ledger(project_id)


@lru_cache(maxsize=2)
def _corrected(ledger: Ledger, project_id: int, stamp: str) -> Ledger:
    rows = Correction.objects.filter(project=project_id).order_by("pk")
    fields = ["post", "start", "end", "kind", "drug__text", "effect__text", "effect__code", "effect__organ"]
    changes = [Change(*row[:5], Entry(*row[5:]) if row[5] else None) for row in rows.values_list(*fields)]  # type: ignore[call-arg]
    return ledger.corrected(changes)
