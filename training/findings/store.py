"""Loading a project's ledger, which each process keeps until it changes."""

import threading
from functools import lru_cache

from django.db import connection

from annotate.models import Project
from training.findings.counting import Selection
from training.findings.ledger import Change, Entry, Ledger, unpack
from training.findings.models import Correction, Name, Reading, Summary
from training.findings.query import Query

_loading = threading.Lock()  # a page and its charts ask at once, and one load serves them all


def select(project: Project, query: Query) -> Selection:
    summary = Summary.objects.filter(project=project).first() or Summary()
    # The count notices erased posts, and a first pass as it goes.
    version = summary.readings_stamp, Reading.objects.filter(project=project).count()
    with _loading:
        ledger = _corrected(project.pk, version, summary.corrections_stamp)
    ledger = ledger.by_organ if query.organs else ledger
    return Selection(ledger, ledger.post_mask(query.since, query.until, query.source, query.gold))


@lru_cache(maxsize=2)
def _corrected(project_id: int, version: tuple[str, int], stamp: str) -> Ledger:
    rows = Correction.objects.filter(project=project_id).order_by("pk")
    fields = ["post", "start", "end", "kind", "drug__text", "effect__text", "effect__code", "effect__organ"]
    changes = [Change(*row[:5], Entry(*row[5:]) if row[5] else None) for row in rows.values_list(*fields)]  # type: ignore[call-arg]
    return _read(project_id, version).corrected(changes)


@lru_cache(maxsize=2)
def _read(project_id: int, version: tuple[str, int]) -> Ledger:
    rows = Reading.objects.filter(project=project_id).order_by("pk").values_list("head", "statements")
    with connection.cursor() as cursor:  # the ORM would double the time
        cursor.execute(*rows.query.sql_with_params())
        readings = cursor.fetchall()
    named = list(Name.objects.filter(project=project_id).values_list("pk", "role", "text", "code", "organ"))
    return unpack(b"".join([row[0] for row in readings]), b"".join([row[1] for row in readings]), named)
