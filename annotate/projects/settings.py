"""Making a project and changing its settings."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet

from annotate.access import project_slug
from annotate.blind import set_aside
from annotate.gold import announce
from annotate.models import Member, Project, Role
from annotate.models.projects import SETTINGS
from annotate.project_history import changing
from annotate.projects.classes import active_classes
from annotate.suggestions import suggest_ahead, take_back_put_off
from medlabel.errors import UserError

FIELDS = (*SETTINGS, "classes")
MAX_NAME = 80


def slug_for(name: str) -> str:
    slug = project_slug(name)
    if not slug or max(len(name), len(slug)) > MAX_NAME:
        raise UserError(f"“{name}” cannot name a project: use up to {MAX_NAME} characters, with a letter or digit.")
    return slug


def may_create(user: Any) -> bool:
    """A manager can invite people to the site, so not everyone may become one."""
    return user.is_superuser or Member.objects.filter(user=user, role=Role.MANAGER).exists()


@transaction.atomic
def create_project(user: Any, name: str) -> Project:
    if not may_create(user):
        raise PermissionDenied("Only the site's owner and managers can make a project.")
    _refuse_taken(name, Project.objects.all())
    project, new = Project.objects.get_or_create(slug=slug_for(name), defaults={"name": name})
    if not new:  # someone else was a moment earlier
        _refuse_taken(name, Project.objects.all())
    Member.objects.create(project=project, user=user, role=Role.MANAGER)
    return project


def _refuse_taken(name: str, others: QuerySet[Project]) -> None:
    """Names that differ only in case or punctuation count as one, since commands could not tell them apart."""
    if any(slug_for(name) in (slug, project_slug(other)) for slug, other in others.values_list("slug", "name")):
        raise UserError(f"The name “{name}” is taken. Choose another.")


@transaction.atomic
def configure(project: Project, changes: dict[str, Any], by: str = "", version: int | None = None) -> None:
    """Change any of FIELDS. The slug stays, so that links and scripts keep working."""
    with changing(project, by, version):
        if "classes" in changes:
            changes = {**changes, "classes": active_classes(project, changes["classes"])}
        changed = [name for name, value in changes.items() if getattr(project, name) != value]
        if "name" in changed:
            _refuse_taken(changes["name"], Project.objects.exclude(pk=project.pk))
        for name in changed:
            setattr(project, name, changes[name])
    if "double_percent" in changed:
        set_aside(project)
    if "order" in changed:
        take_back_put_off(project)
        suggest_ahead(project.pk)
    if {"classes", "layers", "coder", "auto_train"}.intersection(changed):
        announce(project.pk)
