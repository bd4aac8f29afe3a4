"""Adding what a job has trained to the project's models and readers."""

from dataclasses import dataclass

from annotate.jobs.work import Work
from annotate.locks import lock_project
from training.jobs import schedule_suggestions
from training.registry.models import AnyTrained, TrainedModel, TrainedReader
from training.registry.store import make_current, prune, trained_of
from training.runs.verdicts import Verdict


@dataclass(frozen=True)
class Candidate:
    trained: AnyTrained  # not saved yet
    rival: AnyTrained | None  # the one that was in use when they were compared
    verdict: Verdict


def register(work: Work, *candidates: Candidate) -> None:
    """Store them and let them take over, all at once. Before this a cancel leaves nothing; after it, it is too late."""
    with work.commit(final=True):
        lock_project(work.project.pk)
        for candidate in candidates:
            new, verdict = candidate.trained, candidate.verdict
            own = trained_of(work.project, type(new))
            serving = own.filter(current=True).first()
            new.set_aside = not verdict.takes_over
            if serving and (serving != candidate.rival or (serving.pinned and new.automatic)):
                verdict = Verdict(False, f"A manager had chosen {serving.name}, so that stayed.")
            new.number, new.verdict = (own.values_list("number", flat=True).first() or 0) + 1, verdict.why
            new.save()
            if verdict.takes_over:
                make_current(new)
        prune(work.project)
        schedule_suggestions(work.project.pk)


def made_by(work: Work) -> dict[str, int | None]:
    """Return the ids of the model and the reader that the job has registered."""
    return {
        table.noun: table.objects.filter(job=work.job).values_list("pk", flat=True).first()
        for table in (TrainedModel, TrainedReader)
    }
