from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from annotate.models import Post, Project
from annotate.projects.hooks import erasing_post
from training.registry.models import ModelFile
from training.registry.store import current_model, make_current, models_of


@receiver(erasing_post)
def drop_models_that_saw_it(project: Project, post: Post, **kwargs: Any) -> None:
    """A model's features and its page quote words from the posts, labelled or not. Live retraining makes a new one."""
    ModelFile.objects.filter(Q(model=None) | Q(model__last_post__gte=post.pk), project=project).delete()
    if not current_model(project) and (latest := models_of(project).first()):
        make_current(latest)
