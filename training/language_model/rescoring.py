"""Scoring the language model again as gold arrives, since it often reads a project before anyone has labelled it."""

import time
from dataclasses import asdict
from typing import Any

from annotate.jobs.work import Work
from annotate.models import Job
from medlabel.text.digest import digest
from training.language_model.comparison import compare, gold_read_by, set_serving
from training.language_model.start import announce_readings, jobs_of
from training.readers.models import LanguageModelReading


def score_again(work: Work) -> dict[str, Any]:
    """Replace the comparison in its last job's account. Nothing is sent to the language model."""
    project, started = work.project, time.process_time()
    last = jobs_of(project).filter(result__has_key="comparison").first()
    if not (last and last.result) or jobs_of(project).filter(status__in=Job.ACTIVE).exists():
        return {}
    model = last.params["model"]
    # Only new gold reopens the question. A new reader must not, or it and its teacher could take turns for ever.
    gold = str(digest(repr(list(gold_read_by(project, model).values_list("pk", "gold_statements")))))
    if gold == last.result.get("scored_on"):
        return {}
    comparison = compare(project, model, work.progress)
    with work.commit():
        readings = LanguageModelReading.objects.filter(project=project, model=model)
        changed = set_serving(readings, comparison.serves)
        account = last.result | {"comparison": asdict(comparison), "scored_on": gold}
        Job.objects.filter(pk=last.pk).update(result=account)
    if changed:
        announce_readings(project.pk)
    return {"seconds": time.process_time() - started}
