from collections.abc import Collection
from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotate.imports.signals import dropping_columns
from annotate.jobs.kinds import JobKind, Queue
from annotate.models import Project
from findings.reports.models import QuotedPost, StudyReport

# On the findings' queue, so that no newer reader replaces the findings while they are being read.
REPORT = JobKind("report", "Making the study report", Queue.FINDINGS, "findings.reports.store.make_report")


@receiver(post_delete, sender=QuotedPost)
def delete_quoting_report(instance: QuotedPost, **kwargs: Any) -> None:
    """However a post goes, by an erasure or by undoing its import, its words go with it."""
    StudyReport.objects.filter(pk=instance.report_id).only("pk").delete()


@receiver(dropping_columns)
def delete_split_reports(project: Project, columns: Collection[str], **kwargs: Any) -> None:
    """A table that is split by a column has its values as headings."""
    endings = tuple(f", by {column}." for column in columns)
    for pk, tables in list(project.study_reports.values_list("pk", "tables")):
        if any(table["caption"].endswith(endings) for table in tables):
            project.study_reports.filter(pk=pk).only("pk").delete()
