"""What the last reader changed, as far as curators have yet to see it."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from annotate.blind import hidden_from
from annotate.checks import checks_of
from annotate.models import Member, Project
from findings.mentions.models import Edition, Mention, Shift
from medlabel.text.layers import is_decided
from medlabel.text.spans import overlaps


@dataclass(frozen=True)
class ReaderChanges:
    moved: list[Shift]
    dropped: list[Shift]  # serious reports
    last: int  # the highest id among them

    def __bool__(self) -> bool:
        return bool(self.moved or self.dropped)


def _shifts(project: Project) -> QuerySet[Shift]:
    return Shift.objects.filter(edition__project=project, edition__state=Edition.State.SHOWN)


def moved_counts(project: Project) -> list[Shift]:
    return list(_shifts(project).filter(report__isnull=True).order_by("pk"))


def dropped_reports(project: Project, member: Member | None = None) -> list[Shift]:
    """Return the serious reports that a reader dropped, less those that are back or that a person has decided."""
    shifts = _shifts(project).filter(report__isnull=False, post__gold_statements__isnull=True)
    shifts = shifts.exclude(hidden_from(member, "post__")) if member else shifts
    checks, counted = checks_of(project.pk, shifts.values_list("post", flat=True)), defaultdict(list)
    for mention in Mention.objects.filter(post__in=shifts.values("post"), counted=True, serious=True):
        counted[mention.edition_id, mention.post_id].append(mention)

    def is_open(shift: Shift) -> bool:
        said, now = shift.report, counted[shift.edition_id, shift.post_id]
        assert said is not None
        back = any(overlaps(said, each.statement) and each.drug == shift.drug for each in now)
        return not back and not any(is_decided(said, check) for check in checks.get(shift.post_id, ()))

    return [shift for shift in shifts.select_related("post").order_by("pk") if is_open(shift)]


def changes(project: Project, member: Member | None = None) -> ReaderChanges:
    moved, dropped = moved_counts(project), dropped_reports(project, member)
    return ReaderChanges(moved, dropped, max((shift.pk for shift in (*moved, *dropped)), default=0))


def dismiss_changes(project: Project, last: int) -> None:
    """Forget those up to the last that the curator saw."""
    _shifts(project).filter(pk__lte=last).delete()
