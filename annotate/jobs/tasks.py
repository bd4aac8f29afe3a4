from celery import shared_task

from annotate.jobs.running import run_task


@shared_task(name="run_job")
def run_job(job_id: int) -> None:
    run_task(job_id)
