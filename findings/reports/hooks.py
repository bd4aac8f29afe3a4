from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotate.jobs.kinds import JobKind, Queue
from findings.reports.models import QuotedPost, StudyReport

# On the findings' queue, so that no newer reader replaces the findings while they are being read.
REPORT = JobKind("report", "Making the study report", Queue.FINDINGS, "findings.reports.store.make_report")


@receiver(post_delete, sender=QuotedPost)
def delete_quoting_report(instance: QuotedPost, **kwargs: Any) -> None:
    """However a post goes, by an erasure or by undoing its import, its words go with it."""
    StudyReport.objects.filter(pk=instance.report_id).only("pk").delete()
