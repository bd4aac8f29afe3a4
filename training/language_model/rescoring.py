"""Scoring the language model again as gold arrives, since it often reads a project before anyone has labelled it."""

import time
from dataclasses import asdict
from typing import Any

from annotate.jobs.work import Work
from annotate.models import Job
from training.language_model.comparison import compare, gold_stamp
from training.language_model.serving import choose_readings, jobs_of, last_accounts
from training.language_model.start import announce_readings


def score_again(work: Work) -> dict[str, Any]:
    """Replace the comparison in each model's last account. Nothing is sent to a language model."""
    project, started = work.project, time.process_time()
    if jobs_of(project).filter(status__in=Job.ACTIVE).exists():
        return {}
    accounts = {}
    for model, (job_id, account) in last_accounts(project).items():
        # Only new gold reopens the question. A new reader must not, or it and its teacher could take turns for ever.
        if (gold := gold_stamp(project, model)) != account.get("scored_on"):
            accounts[job_id] = account | {
                "comparison": asdict(compare(project, model, work.progress)),
                "scored_on": gold,
            }
    if not accounts:
        return {}
    with work.commit():
        for job_id, account in accounts.items():
            Job.objects.filter(pk=job_id).update(result=account)
        changed = choose_readings(project)
    if changed:
        announce_readings(project.pk)
    return {"seconds": time.process_time() - started}
