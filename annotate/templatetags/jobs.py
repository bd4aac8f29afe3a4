from django import template

from annotate.jobs import queue
from annotate.jobs.kinds import KINDS
from annotate.models import Job

register = template.Library()
register.filter("stalled", queue.stalled)


@register.filter
def job_title(job: Job) -> str:
    return KINDS[job.kind].title
