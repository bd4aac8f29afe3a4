"""Changing a project's settings, classes or guidelines. A change names the version that it saw, and is recorded."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.locks import lock_project
from annotate.models import Project, ProjectChange
from annotate.models.projects import SETTINGS
from medlabel.errors import UserError, stale_write

_PLAIN_FIELDS = (*SETTINGS, ProjectChange.GUIDELINES)
_FIELDS = (*_PLAIN_FIELDS, "classes", "own_classes")


def project_history(project: Project) -> QuerySet[ProjectChange]:
    return project.changes.order_by("-pk")


def project_version(project: Project) -> int:
    """Return the version to send back with a change, and bring `project` up to it."""
    version = project_history(project).values_list("pk", flat=True).first() or 0
    # In this order, nobody holds a version that is newer than what they saw.
    project.refresh_from_db(fields=_FIELDS)
    return version


def has_had_class(project: Project, code: str) -> bool:
    return project.changes.filter(topic=f"class {code}").exists()


@contextmanager
def changing(project: Project, by: str, version: int | None) -> Iterator[None]:
    """Let the body change `project` as it now stands, and then save it.

    Nothing is saved if someone has changed the same setting or class since `version`. None stands for any version.
    """
    try:
        with transaction.atomic():
            lock_project(project.pk)
            project.refresh_from_db(fields=_FIELDS)
            before = _topics(project)
            yield
            after = _topics(project)
            changed = [topic for topic in before | after if before.get(topic) != after.get(topic)]
            same = project_history(project).filter(topic__in=changed)
            if version is not None and (unseen := same.filter(pk__gt=version).first()):
                raise stale_write(unseen)
            project.save(update_fields=_FIELDS)
            for topic in changed:
                project.changes.create(topic=topic, before=before.get(topic), after=after.get(topic), by=by)
    except UserError:
        project.refresh_from_db(fields=_FIELDS)
        raise


def _topics(project: Project) -> dict[str, Any]:
    own = {entry["code"]: entry for entry in project.own_classes}
    classes = {
        f"class {code}": {**own.get(code, {}), "active": code in project.classes} for code in project.span_classes
    }
    return {name: getattr(project, name) for name in _PLAIN_FIELDS} | classes
