"""Which language model's reading serves a post: that of the last to be used, unless it is clearly worse."""

from django.db.models import Case, OuterRef, QuerySet, Subquery, When

from annotate.models import Job, Project
from training.jobs import LANGUAGE_MODEL
from training.readers.models import LanguageModelReading


def jobs_of(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=LANGUAGE_MODEL.name).order_by("-pk")


def last_accounts(project: Project) -> dict[str, tuple[int, dict]]:
    """Return by model, the last used first, the id and the account of the job that holds its comparison."""
    found: dict[str, tuple[int, dict]] = {}
    for pk, params, account in (
        jobs_of(project).filter(result__has_key="comparison").values_list("pk", "params", "result")
    ):
        found.setdefault(params["model"], (pk, account or {}))
    return found


def choose_readings(project: Project) -> int:
    """Bring the readings in line with the comparisons, and return how many that changes."""
    trusted = [model for model, (_, account) in last_accounts(project).items() if account["comparison"]["serves"]]
    rank = Case(*(When(model=model, then=place) for place, model in enumerate(trusted)), default=len(trusted))
    best = (
        LanguageModelReading.objects.filter(post=OuterRef("post"), model__in=trusted).alias(rank=rank).order_by("rank")
    )
    readings = LanguageModelReading.objects.filter(project=project)
    chosen = readings.filter(pk=Subquery(best.values("pk")[:1]))
    withdrawn = readings.filter(serves=True).exclude(pk__in=chosen.values("pk")).update(serves=False)
    return withdrawn + chosen.filter(serves=False).update(serves=True)
