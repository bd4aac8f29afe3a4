"""A post's drug, date and other details, when several imports give it. The first to give one decides it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import date
from typing import Any

from annotate.bulk import insert_rows, update_rows
from annotate.models import Import, ImportedPost, Post
from medlabel.formats.post_store import DETAILS

Details = dict[str, Any]  # those that are not blank, as JSON holds them


def as_details(values: Iterable[Any]) -> Details:
    """Take the values of `DETAILS`, in that order."""
    given = {name: value for name, value in zip(DETAILS, values, strict=True) if value not in (None, "", {})}
    return given | {
        name: convert(given[name]) for name, convert in (("date", str), ("side_effect", bool)) if name in given
    }


def add_source(record: Import, given: Mapping[int, Details]) -> None:
    """Note that the import holds these stored posts too, and fill in what they lack."""
    current, sources = _load(given)
    unowned = [(None, pk, current[pk]) for pk in given if not sources[pk]]
    merged = {pk: _merged([current[pk], details]) for pk, details in given.items()}
    _change(current, merged, sources)
    rows = [(record.pk, pk, None if details == merged[pk] else details) for pk, details in given.items()]
    insert_rows(ImportedPost, ("cause", "post", "details"), [*unowned, *rows])


def remove_source(record: Import, post_ids: Collection[int]) -> None:
    """Leave posts that stay with the details that their other sources give."""
    record.posts.filter(post__in=post_ids).delete()
    current, sources = _load(post_ids)
    insert_rows(ImportedPost, ("cause", "post"), [(None, pk) for pk in current if not sources[pk]])
    merged = {
        pk: _merged(details if own is None else own for own in sources[pk].values())
        for pk, details in current.items()
        if sources[pk]
    }
    _change(current, merged, sources)


def _load(post_ids: Collection[int]) -> tuple[dict[int, Details], dict[int, dict[int, Details | None]]]:
    """Return each post's details, and those of each of its `ImportedPost` rows, oldest first."""
    posts = Post.objects.filter(pk__in=post_ids).values_list("pk", *DETAILS)
    sources: dict[int, dict[int, Details | None]] = defaultdict(dict)
    rows = ImportedPost.objects.filter(post__in=post_ids).order_by("pk")
    for pk, post_id, details in rows.values_list("pk", "post", "details"):
        sources[post_id][pk] = details
    return {pk: as_details(values) for pk, *values in posts}, sources


def _merged(sources: Iterable[Details]) -> Details:
    result: Details = {}
    for details in sources:
        extra = {**details.get("extra", {}), **result.get("extra", {})}
        result = {**details, **result, **({"extra": extra} if extra else {})}
    return result


def _change(
    current: Mapping[int, Details], merged: Mapping[int, Details], sources: Mapping[int, Mapping[int, Details | None]]
) -> None:
    changed = [pk for pk in merged if merged[pk] != current[pk]]
    # An import whose details were None, meaning “the same as the post's”, must store them before the post's change.
    spelt = [(current[pk], row) for pk in changed for row, details in sources[pk].items() if details is None]
    update_rows(ImportedPost, "details", spelt)
    blank = Post()
    for name in DETAILS:
        rows = [(merged[pk].get(name), pk) for pk in changed if merged[pk].get(name) != current[pk].get(name)]
        update_rows(Post, name, [(getattr(blank, name) if new is None else _stored(name, new), pk) for new, pk in rows])


def _stored(name: str, value: Any) -> Any:
    return date.fromisoformat(value) if name == "date" else value
