from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from annotate.imports.signals import seeking_work
from annotate.jobs.kinds import JobKind, Queue
from findings.scope.posts import standing_exclusions

LANGUAGES = JobKind(
    "languages", "Looking for posts that are not in English", Queue.FINDINGS, "findings.exclusions.language.search"
)


@receiver(seeking_work)
def excluded(project_id: int, **kwargs: Any) -> QuerySet:
    return standing_exclusions(project_id).values("post")
