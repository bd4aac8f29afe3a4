"""Telling whether a stored reading still holds, so that no post is read twice by one reader."""

from collections.abc import Sequence

from annotate.models import Post, Project
from annotate.posts.parents import parent_texts
from findings.mentions.editions import reading_stamp
from findings.mentions.models import Edition, Reading
from medlabel.batches import batches
from medlabel.text.digest import digest
from medlabel.text.statements import Statement
from training.readers.reading import language_model_readings


def reader_inputs(project_id: int, posts: Sequence[Post]) -> dict[int, int]:
    """Return for each post a digest of all that a reader is given besides its text."""
    parents = parent_texts(project_id, (post.parent for post in posts))
    by_model = {pk: (each.model, each.statements) for pk, each in language_model_readings(posts).items()}
    return {
        post.pk: digest(repr((post.drug, post.secondhand, parents.get(post.parent), by_model.get(post.pk))))
        for post in posts
    }


def without_encoder(inputs: int) -> int:
    """Return the digest for a reading that had to do without the encoder, which holds only until that is there."""
    return inputs ^ 1


def stored_statements(project: Project, reader_id: int | None, posts: Sequence[Post]) -> dict[int, list[Statement]]:
    """Return, by post, what that reader has found for the findings and would find again."""
    editions = Edition.objects.filter(project=project, reader=reader_id, stamp=reading_stamp(project))
    if not (edition := editions.exclude(state=Edition.State.REPLACED).first()):
        return {}
    inputs, found = reader_inputs(project.pk, posts), dict[int, list[Statement]]()
    for ids in batches(inputs, 5000):
        rows = Reading.objects.filter(edition=edition, post__in=ids).values_list("post", "read_from", "statements")
        found |= {pk: statements for pk, read_from, statements in rows if read_from == inputs[pk]}
    return found
