"""Writing what the models say of some posts, in batches that are bounded by their text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from annotate.bulk import insert_rows
from annotate.models import Post, Project, Suggestion
from medlabel.batches import batches, text_batches
from medlabel.progress import Progress, silent
from training.readers.reading import POST_FIELDS
from training.suggestions.parts import Part, Values

_CHECKED_AT_ONCE = 5000
_FETCHED_AT_ONCE = 400  # posts, of up to 50,000 characters each
_WRITTEN_AT_ONCE = 1000  # savers wait for one such transaction at most


def stale_posts(part: Part, post_ids: Iterable[int]) -> dict[int, str]:
    return {pk: stamp for batch in batches(post_ids, _CHECKED_AT_ONCE) for pk, stamp in part.stale(batch).items()}


def refresh(part: Part, post_ids: Iterable[int], tick: Progress = silent) -> int:
    """Bring one part of these posts' suggestions up to date, and return how many were stale."""
    return sum(write(part, found) for found in fresh_values(part, stale_posts(part, post_ids), tick))


def refresh_posts(project: Project, wanted: Sequence[tuple[type[Part], Sequence[int]]]) -> list[int]:
    """What the tagging process is asked for: each of these parts of its posts, in turn."""
    return [refresh(part(project), post_ids) for part, post_ids in wanted]


def fresh_values(part: Part, stamps: Mapping[int, str], tick: Progress) -> Iterator[dict[int, Values]]:
    """Yield, a batch at a time, the values of the posts that `stamps` names."""
    rows = Post.objects.only(*POST_FIELDS).order_by("pk")
    posts = (post for batch in batches(stamps, _FETCHED_AT_ONCE) for post in rows.filter(pk__in=batch))
    for batch in text_batches(posts, lambda post: post.text, part.characters):
        tick(0)
        found = zip(batch, part.values(batch, tick), strict=True)
        yield {post.pk: {**values, part.stamp_field: stamps[post.pk]} for post, values in found}


def write(part: Part, found: Mapping[int, Values]) -> int:
    for batch in batches(found, _WRITTEN_AT_ONCE):
        fields = list(found[batch[0]])
        with part.commit():
            present = Post.objects.filter(pk__in=batch).order_by("pk")  # an import can be undone meanwhile
            rows = [(pk, part.project.pk, *found[pk].values()) for pk in present.values_list("pk", flat=True)]
            insert_rows(Suggestion, ["post", "project", *fields], rows, unique=["post"], update=fields)
    return len(found)
