from django import template

from annotate.jobs import queueing
from annotate.jobs.kinds import KINDS
from annotate.models import Job

register = template.Library()
register.filter("stalled", queueing.stalled)


@register.filter
def job_title(job: Job) -> str:
    return KINDS[job.kind].title
