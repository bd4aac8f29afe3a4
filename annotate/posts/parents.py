"""The post that a reply answers."""

from collections.abc import Iterable

from annotate.models import Post
from medlabel.batches import batches


def parent_texts(project_id: int, keys: Iterable[str]) -> dict[str, str]:
    """Return the text for each value of `Post.parent` whose post is in the project."""
    found: dict[str, str] = {}
    for batch in batches(set(keys) - {""}, 5000):
        found.update(Post.objects.filter(project=project_id, key__in=batch).order_by("-pk").values_list("key", "text"))
    return found
