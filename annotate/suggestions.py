"""Asking for what the models say of posts.

The models tag only the posts that are about to be served. Whoever needs others asks here, and `training` answers.
"""

from collections.abc import Sequence

from django.db import transaction
from django.dispatch import Signal

from annotate.locks import lock_project
from annotate.models import Post, Project, State, Suggestion

suggestions_needed = Signal()  # gives the arguments of `refresh_suggestions`
suggestions_wanted = Signal()  # gives `project_id` and `everywhere`


def refresh_suggestions(
    project: Project, post_ids: Sequence[int], spans: bool = True, statements: bool = True, required: bool = True
) -> None:
    """Bring these posts' `Suggestion` rows up to date before returning. Call it outside any transaction.

    Unless they are `required`, the rows stay as they are if the models are busy or cannot be loaded.
    """
    wanted = {"spans": spans, "statements": statements, "required": required}
    suggestions_needed.send(Suggestion, project=project, post_ids=post_ids, **wanted)


def suggest_ahead(project_id: int) -> None:
    """Have a worker tag the posts that will be served next. It costs one query."""
    suggestions_wanted.send(Suggestion, project_id=project_id, everywhere=False)


def suggest_everywhere(project_id: int) -> None:
    """Have a worker bring every post's suggested spans and side-effect score up to date, for a search by them."""
    suggestions_wanted.send(Suggestion, project_id=project_id, everywhere=True)


@transaction.atomic
def take_back_put_off(project: Project) -> None:
    """Return the posts that named no drug to their places, for when the order, the drugs or the posts have changed."""
    lock_project(project.pk)
    every_lane = {f"{name}__in": [False, True] for name in ("duplicate", "double", "held_out")}  # to use their index
    Post.objects.filter(project=project, state__in=State.values, **every_lane, put_off__in=[True]).update(put_off=False)
