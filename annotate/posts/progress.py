"""How far a project and each of its annotators have come."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Q
from django.utils import timezone

from annotate.models import Annotation, Member, Post, Project, State, Status


@dataclass(frozen=True)
class PostCounts:
    total: int
    gold: int
    disputed: int
    awaiting_second: int
    unlabelled: int


@dataclass(frozen=True)
class AnnotatorProgress:
    annotator: str
    done: int = 0
    done_last_7_days: int = 0
    drafts: int = 0
    skipped: int = 0
    last_active: datetime | None = None


def post_counts(project: Project) -> PostCounts:
    by_state = dict(Post.objects.filter(project=project).values_list("state").annotate(Count("pk")))
    unlabelled, half, gold, disputed = (by_state.get(state, 0) for state in State)
    return PostCounts(sum(by_state.values()), gold + half, disputed, half, unlabelled)


def annotator_progress(member: Member) -> list[AnnotatorProgress]:
    """Return everyone's progress to a curator, and only their own to an annotator."""
    annotations = Annotation.objects.filter(project=member.project, adjudicated=False)
    names = {member.name}
    if member.curates:
        names = set(Member.objects.filter(project=member.project).values_list("user__username", flat=True))
    else:
        annotations = annotations.filter(annotator=member.name)
    done = Q(status=Status.DONE)
    rows = annotations.values("annotator").annotate(
        done=Count("pk", filter=done),
        done_last_7_days=Count("pk", filter=done & Q(updated__gte=timezone.now() - timedelta(days=7))),
        drafts=Count("pk", filter=Q(status=Status.DRAFT)),
        skipped=Count("pk", filter=Q(status=Status.SKIPPED)),
        last_active=Max("updated"),
    )
    progress = {name: AnnotatorProgress(name) for name in names}
    progress |= {row["annotator"]: AnnotatorProgress(**row) for row in rows}
    return sorted(progress.values(), key=lambda entry: (-entry.done, entry.annotator))
