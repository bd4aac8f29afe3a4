"""Adding what a job has trained to the project's models and readers, and judging whether it takes over."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from annotate.jobs.work import Work
from annotate.locks import lock_project
from medlabel.wording import points
from training.jobs import schedule_suggestions
from training.registry.models import STARTER_READER, AnyTrained, TrainedModel, TrainedReader
from training.registry.store import MILESTONE, make_current, prune, trained_of

if TYPE_CHECKING:
    from medlabel.statistics.scores import Gain

FEWEST_TO_COMPARE = 3  # held-out posts


@dataclass(frozen=True)
class Verdict:
    takes_over: bool
    why: str


def judge(
    new: AnyTrained, rival: AnyTrained | None, gain: "Gain | None", measure: str, outdated: bool = False
) -> Verdict:
    """A new model or reader takes over unless it is clearly worse. A live one must also score no lower than a run's.

    That second rule lapses if the run's is `outdated` (it lacks a class, or knows a term that was since taken out), or
    if labels that it learnt from are gone. `rival` is None when a first reader is compared with the starter.
    """
    name = rival.name if rival else STARTER_READER
    run = None  # the rival, if a run made it and the second rule holds
    if rival and new.automatic and not (rival.automatic or outdated or rival.labelled > new.labelled):
        run = rival
    if gain is None:
        if run and new.labelled < run.labelled * MILESTONE:
            return Verdict(False, f"It knows few more posts than {name}, which a full run made, so that stayed.")
        return Verdict(True, f"It took over from {name}. The held-out posts could not compare them.")
    if gain.low == gain.high == 0:
        return Verdict(True, f"It took over from {name}, and scores the same on the held-out posts.")
    change = points(*gain, of=f"{measure} against {name} on the held-out posts")
    if gain.high < 0:
        return Verdict(False, f"It is clearly worse, so it did not take over: {change}.")
    if run and gain.difference < 0:
        return Verdict(False, f"It does not match the {run.noun} of a full run, so it did not take over: {change}.")
    return Verdict(True, f"It took over, with {change}.")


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
            if serving and serving.pinned and (serving != candidate.rival or new.automatic):
                verdict = Verdict(False, f"A manager had chosen {serving.name}, so that stayed.")
            elif serving and serving != candidate.rival:
                verdict = Verdict(False, f"{serving.name.capitalize()} took over while it was trained, and stayed.")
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
