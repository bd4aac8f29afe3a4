"""The numbers under which readings and corrections hold names."""

from collections.abc import Mapping
from typing import NamedTuple

from annotate.bulk import batches, insert_rows
from annotate.models import Project
from training.findings.models import Correction, Name
from training.findings.packing import Role

Key = tuple[Role, str]


class About(NamedTuple):
    code: str = ""
    organ: str = ""
    example: int | None = None


def name_ids(project: Project, wanted: Mapping[Key, About]) -> dict[Key, int]:
    """Store the names, and return their numbers."""
    rows = [(project.pk, role.value, text, *about) for (role, text), about in wanted.items()]
    key = ["project", "role", "text"]
    insert_rows(Name, [*key, *About._fields], rows, unique=key, update=About._fields)
    ids = {}
    for batch in batches({text for _, text in wanted}, 5000):
        found = Name.objects.filter(project=project, role__in=list(Role), text__in=batch)
        ids |= {(Role(role), text): pk for role, text, pk in found.values_list("role", "text", "pk")}
    return {key: ids[key] for key in wanted}


def drop_unused(project: Project, used: set[int]) -> None:
    corrected = Correction.objects.filter(project=project).values_list("drug", "effect")
    unused = set(Name.objects.filter(project=project).values_list("pk", flat=True)).difference(used, *corrected)
    for batch in batches(unused, 1000):
        Name.objects.filter(pk__in=batch).delete()
