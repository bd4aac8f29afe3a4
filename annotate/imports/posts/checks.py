"""Checks of single statements that came by import."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.imports.posts.report import ImportReport
from annotate.models import Import, ImportedLabels, StatementCheck
from medlabel.formats.account import Notice
from medlabel.formats.records import SignedCheck
from medlabel.text.layers import is_decided
from medlabel.text.statements import Check


@dataclass(frozen=True)
class GivenCheck:
    post_id: int
    signed: SignedCheck
    file: str
    row: int | str


def add_checks(record: Import, report: ImportReport, given: Sequence[GivenCheck]) -> None:
    """A check that the post has had, even if it was undone, is not made again. None replaces one made here."""
    post_ids = {each.post_id for each in given}
    imported = set(ImportedLabels.objects.filter(post__in=post_ids).values_list("statement_check", flat=True))
    stored = defaultdict(list)
    for row in StatementCheck.objects.filter(post__in=post_ids).exclude(imported__cause=record):
        stored[row.post_id].append(row)
    held, new = set[tuple[int, int]](), []
    for each in given:
        check, by = each.signed.check, each.signed.by
        if same := [row for row in stored[each.post_id] if (row.by, _gist(row.decision)) == (by, _gist(check))]:
            held.update((row.post_id, row.pk) for row in same if row.pk in imported)
        elif any(row.pk not in imported and _clashes(row, check) for row in stored[each.post_id]):
            report.notice(Notice(each.file, each.row, "Checks left out, because someone has checked those words here"))
        else:
            fields = {"seen": check.seen, "right": check.right, "by": by, "created": _time(each.signed.created)}
            of_dose = any(side and side.kind == "dose" for side in (check.seen, check.right))
            new.append(StatementCheck(project_id=record.project_id, post_id=each.post_id, of_dose=of_dose, **fields))
    held.update((row.post_id, row.pk) for row in StatementCheck.objects.bulk_create(new))
    insert_rows(ImportedLabels, ("cause", "post", "statement_check"), [(record.pk, *pair) for pair in sorted(held)])
    report.counts["checks"] += len(new)


def _gist(check: Check) -> tuple[Any, ...]:
    """What a check decides, without what a file may not carry."""
    right = check.right and replace(check.right, origin="", name="", confidence=1.0, drug_start=None, drug_end=None)
    return check.seen and check.seen.claim, right


def _clashes(row: StatementCheck, check: Check) -> bool:
    return not row.undone_by and any(is_decided(side, row.decision) for side in (check.seen, check.right) if side)


def _time(written: str) -> datetime:
    try:
        time = datetime.fromisoformat(written)
    except ValueError:
        return timezone.now()
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def remove_checks(record: Import, post_ids: Collection[int]) -> None:
    """One that a person has undone stays, so that another import does not make it again."""
    others = ImportedLabels.objects.filter(post__in=post_ids, statement_check__isnull=False).exclude(cause=record)
    own = StatementCheck.objects.filter(post__in=post_ids, imported__cause=record, undone_by="")
    own.exclude(pk__in=others.values("statement_check")).delete()
