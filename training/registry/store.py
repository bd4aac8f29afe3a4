"""Which model serves, going back to an earlier one, and which automatic ones are worth keeping."""

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate.jobs.queue import start_job
from annotate.models import Post, Project
from medlabel.errors import UserError
from training.jobs import SUGGEST, schedule_retraining
from training.registry.models import ModelFile, TrainedModel

RECENT_KEPT = 10
MILESTONE = 1.25  # of the gold posts behind the last automatic model that was kept


def models_of(project: Project) -> QuerySet[TrainedModel]:
    return TrainedModel.objects.filter(project=project).defer("report").order_by("-number")


def current_model(project: Project) -> TrainedModel | None:
    return models_of(project).filter(current=True).first()


def required_model(project: Project) -> TrainedModel:
    model = current_model(project)
    if model is None:
        raise UserError(f"“{project.name}” has no model yet. Train one first: `medlabel train {project.slug}`.")
    return model


def unsuggested(model: TrainedModel) -> QuerySet[Post]:
    """Return the posts that the model has yet to tag. On PostgreSQL an import can commit after a later one."""
    return Post.objects.filter(Q(pk__gt=model.suggested_until) | Q(suggestion=None), project=model.project_id)


def lock_project(project: Project) -> None:
    """Make other transactions that change the project's runs, models or review wait for this one."""
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values_list("pk"))


def make_current(model: TrainedModel, **fields: bool) -> None:
    """Call it with the project locked."""
    own = TrainedModel.objects.filter(project=model.project_id)
    own.filter(current=True).update(current=False, pinned=False)
    own.filter(pk=model.pk).update(current=True, suggested_until=0, **fields)
    model.refresh_from_db()


def choose_model(model: TrainedModel, pinned: bool = True) -> None:
    """Serve this model. While it is pinned only a run's model can take over, or the next save would undo the choice."""
    with transaction.atomic():
        lock_project(model.project)
        if not TrainedModel.objects.filter(pk=model.pk).exists():
            raise UserError(f"Model {model.number} has just been removed. Choose another.")
        make_current(model, pinned=pinned, kept=True)
        start_job(model.project, SUGGEST)
        schedule_retraining(model.project_id)  # once released, it catches up with the labels


def prune(project: Project) -> None:
    """Delete automatic models, but for the latest, those that a manager chose, and one for each milestone of gold."""
    automatic = models_of(project).filter(automatic=True).values_list("file", "labelled", "current", "kept")
    spare, milestone = [], 0.0
    for file, labelled, current, kept in reversed(list(automatic[RECENT_KEPT:])):
        if labelled >= milestone:
            milestone = labelled * MILESTONE
        elif not (current or kept):
            spare.append(file)
    shared = models_of(project).exclude(file__in=spare).exclude(filter_file=None).values("filter_file")
    ModelFile.objects.filter(pk__in=spare).exclude(pk__in=shared).delete()
