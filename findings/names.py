"""The numbers under which readings and corrections hold names."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from annotate.bulk import insert_rows
from annotate.models import Project
from findings.models import Correction, Name
from findings.packing import Role
from medlabel.batches import batches

Key = tuple[Role, str]


class About(NamedTuple):
    code: str = ""
    organ: str = ""
    example: int | None = None


def name_ids(project: Project, wanted: Mapping[Key, About]) -> dict[Key, int]:
    """Store the names, and return their numbers. Only changes are written, as PostgreSQL spends an id on each try."""
    stored = _stored(project, wanted)
    changed = [key for key, about in wanted.items() if key not in stored or stored[key][1] != about]
    rows, unique = [(project.pk, key[0].value, key[1], *wanted[key]) for key in changed], ["project", "role", "text"]
    insert_rows(Name, [*unique, *About._fields], rows, unique=unique, update=About._fields)
    stored |= _stored(project, changed)
    return {key: stored[key][0] for key in wanted}


def _stored(project: Project, keys: Iterable[Key]) -> dict[Key, tuple[int, About]]:
    rows = Name.objects.filter(project=project, role__in=list(Role)).values_list("pk", "role", "text", *About._fields)
    return {
        (Role(role), text): (pk, About(*about))
        for batch in batches({text for _, text in keys}, 5000)
        for pk, role, text, *about in rows.filter(text__in=batch)
    }


def drop_unused(project: Project, used: set[int]) -> None:
    corrected = Correction.objects.filter(project=project).values_list("drug", "effect")
    unused = set(Name.objects.filter(project=project).values_list("pk", flat=True)).difference(used, *corrected)
    for batch in batches(unused, 1000):
        Name.objects.filter(pk__in=batch).delete()
