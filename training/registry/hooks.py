from typing import Any

from django.db.models import Q
from django.dispatch import receiver

from annotate.models import Blob, Post, Project
from annotate.signals import erasing_post
from training.registry.files import loose_files
from training.registry.store import make_current, models_of, readers_of


@receiver(erasing_post)
def drop_models_that_saw_it(project: Project, post: Post, **kwargs: Any) -> None:
    """A model's features and its page quote words from the posts, labelled or not. Live retraining makes a new one."""
    loose_files(project.pk).delete()
    Blob.objects.filter(Q(model__last_post__gte=post.pk) | Q(reader__last_post__gte=post.pk), project=project).delete()
    for own in models_of(project), readers_of(project):
        if not own.filter(current=True).exists() and (latest := own.filter(set_aside=False).first()):
            make_current(latest)
