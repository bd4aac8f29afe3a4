"""The other columns that were stored with posts, and dropping them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.bulk import read_json, update_rows
from annotate.gold import announce
from annotate.locks import lock_project
from annotate.models import Erasure, ImportedPost, Post, Project
from annotate.signals import dropping_columns
from annotate.traces import remove_traces
from medlabel.errors import UserError
from medlabel.formats.headers import column_name

_BATCH = 2000


def stored_columns(project: Project) -> dict[str, int]:
    """Return the number of posts that have each column. A nested one is dotted, as in "user.name"."""
    extras = read_json(Post.objects.filter(project=project, extra__isnull=False), "extra")
    return dict(sorted(Counter(name for (extra,) in extras for name in _names(extra or {})).items()))


def _names(extra: Mapping[str, Any]) -> Iterator[str]:
    for name, value in extra.items():
        if isinstance(value, dict) and value:
            yield from (f"{name}.{inner}" for inner in _names(value))
        else:
            yield name


def drop_columns(project: Project, typed: Sequence[str], by: str = "") -> dict[str, int]:
    """Erase columns from every post, and return how many posts had each. Naming "user" drops all that is in it."""
    if not typed:
        raise UserError("Choose one or more columns to drop.")
    stored, dropped = stored_columns(project), dict[str, int]()
    for name in typed:
        spellings = [name] if name in stored else [name, ".".join(map(column_name, name.split(".")))]
        found = {each: stored[each] for each in stored for wanted in spellings if f"{each}.".startswith(f"{wanted}.")}
        if not found:
            raise UserError(f"No post has a column “{name}”. The stored columns are: {', '.join(stored) or 'none'}.")
        dropped |= found
    with transaction.atomic():
        lock_project(project.pk)  # as an import does
        for rows in _batches(Post.objects.filter(project=project), "extra"):
            update_rows(Post, "extra", [(_without(extra, dropped) or None, pk) for extra, pk in rows])
        for rows in _batches(ImportedPost.objects.filter(post__project=project), "details"):
            changed = [(_without(details, {f"extra.{name}" for name in dropped}), pk) for details, pk in rows]
            update_rows(ImportedPost, "details", changed)
        dropping_columns.send(Post, project=project, columns=list(dropped))
        Erasure.objects.create(project_id=project.pk, by=by)
        announce(project.pk)
    remove_traces()
    return dropped


def _batches(rows: QuerySet, field: str) -> Iterator[list[tuple[Any, int]]]:
    ordered, after = rows.filter(**{f"{field}__isnull": False}).order_by("pk").values_list(field, "pk"), 0
    while batch := list(ordered.filter(pk__gt=after)[:_BATCH]):
        yield batch
        after = batch[-1][1]


def _without(values: Mapping[str, Any], names: Collection[str], prefix: str = "") -> dict[str, Any]:
    kept = {}
    for name, value in values.items():
        if isinstance(value, dict) and value:
            if inner := _without(value, names, f"{prefix}{name}."):
                kept[name] = inner
        elif prefix + name not in names:
            kept[name] = value
    return kept
