from typing import Any

from django.dispatch import receiver

from annotate.imports.signals import seeking_frames
from findings.audits.models import Frame


@receiver(seeking_frames)
def audited_posts(project_id: int, **kwargs: Any) -> set[int]:
    frames = Frame.objects.filter(audit__project=project_id, audit__withdrawn=False)
    return set[int]().union(*frames.values_list("order", flat=True))
