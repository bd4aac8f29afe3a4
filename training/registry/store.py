"""Which model and reader are in use, going back to an earlier one, and which automatic ones are worth keeping."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.locks import lock_project
from annotate.models import Blob, Project
from medlabel.errors import UserError
from training.jobs import schedule_retraining, schedule_suggestions
from training.registry.models import AnyTrained, TrainedModel, TrainedReader
from training.signals import run_finished

RECENT_KEPT = 3
MILESTONE = 1.25  # of the gold posts behind the last automatic model that was kept


def models_of(project: Project) -> QuerySet[TrainedModel]:
    return trained_of(project, TrainedModel)


def readers_of(project: Project) -> QuerySet[TrainedReader]:
    return trained_of(project, TrainedReader)


def trained_of(project: Project, table: type[AnyTrained]) -> QuerySet[Any]:
    """Return the project's models or its readers, the newest first."""
    return table.objects.filter(project=project).defer("report").order_by("-number")


def current_model(project: Project) -> TrainedModel | None:
    return models_of(project).filter(current=True).first()


def current_reader(project: Project) -> TrainedReader | None:
    return readers_of(project).filter(current=True).first()


def passed_over(project: Project) -> list[AnyTrained]:
    """Return the latest model and the latest reader, if they are not the ones in use."""
    latest = [models_of(project).first(), readers_of(project).first()]
    return [trained for trained in latest if trained and not trained.current]


def make_current(trained: AnyTrained, **fields: bool) -> None:
    """Call it with the project locked."""
    own = trained_of(trained.project, type(trained))
    own.filter(current=True).update(current=False, pinned=False)
    own.filter(pk=trained.pk).update(current=True, **fields)
    trained.refresh_from_db()


@transaction.atomic
def choose(trained: AnyTrained, pinned: bool = True) -> None:
    """Put it in use. While it is pinned only a run can replace it, or the next save would undo the choice."""
    lock_project(trained.project.pk)
    stored = trained_of(trained.project, type(trained)).filter(pk=trained.pk).first()
    if stored is None:
        raise UserError(f"{trained.name.capitalize()} has just been removed. Choose another.")
    if stored.pinned and not pinned:
        release(trained)
    else:
        make_current(trained, pinned=pinned, kept=True)
        _announce_choice(trained)


@transaction.atomic
def release(trained: AnyTrained) -> None:
    """If it is pinned, hand over to the newest one that was not set aside."""
    lock_project(trained.project.pk)
    own = trained_of(trained.project, type(trained))
    if own.filter(pk=trained.pk, pinned=True).exists():
        make_current(own.filter(number__gt=trained.number, set_aside=False).first() or trained)
        trained.refresh_from_db()
        _announce_choice(trained)


def _announce_choice(trained: AnyTrained) -> None:
    project_id = trained.project_id
    schedule_suggestions(project_id, everywhere=isinstance(trained, TrainedModel))
    schedule_retraining(project_id)  # once released, it catches up with the labels
    if isinstance(trained, TrainedReader):
        transaction.on_commit(lambda: run_finished.send(TrainedReader, project_id=project_id), robust=True)


def prune(project: Project) -> None:
    """Delete automatic models and readers, but for the latest, those in use or chosen, and one for each milestone."""
    spare = [*_spare_files(models_of(project)), *_spare_files(readers_of(project))]
    shared = models_of(project).exclude(file__in=spare).exclude(filter_file=None).values("filter_file")
    Blob.objects.filter(pk__in=spare).exclude(pk__in=shared).exclude(reader__held=True).delete()


def _spare_files(trained: QuerySet[Any]) -> list[int]:
    automatic = trained.filter(automatic=True).values_list("file", "labelled", "current", "kept")
    spare, milestone = [], 0.0
    for file, labelled, current, kept in reversed(list(automatic[RECENT_KEPT:])):
        if labelled >= milestone:
            milestone = labelled * MILESTONE
        elif not (current or kept):
            spare.append(file)
    return spare
