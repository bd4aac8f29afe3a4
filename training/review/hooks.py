from typing import Any

from django.dispatch import receiver

from annotate.models import Post, Project
from annotate.projects.hooks import erasing_post
from training.review.models import ReviewSentence, ReviewTerm, Use


@receiver(erasing_post)
def drop_its_terms(project: Project, post: Post, **kwargs: Any) -> None:
    """A term goes unless it is known to stand in another post. Its uses and sentences go with the post itself."""
    elsewhere = Use.objects.filter(term__project=project).exclude(post=post).values("term")
    terms = ReviewTerm.objects.filter(project=project, uses__post=post).exclude(pk__in=elsewhere)
    ReviewSentence.objects.filter(project=project, term__in=terms.values("term")).update(term="", why="")
    terms.delete()
