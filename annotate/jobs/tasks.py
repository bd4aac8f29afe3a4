import logging

from celery import shared_task

from annotate.jobs.work import run_task

logger = logging.getLogger(__name__)


@shared_task(name="run_job")
def run_job(job_id: int) -> None:
    try:
        run_task(job_id)
    except Exception:  # Celery would log the error's text, which may quote a post
        logger.exception("Job %s was cut off. It resumes when its heartbeat is missed.", job_id)
