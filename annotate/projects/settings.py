"""Making a project and changing its settings."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from annotate.access import project_slug
from annotate.blind import set_aside
from annotate.gold import announce
from annotate.models import Member, Project, Role
from medlabel.errors import UserError
from medlabel.text.classes import LABELS

FIELDS = ("name", "classes", "double_percent", "order", "coder", "auto_train", "mask_identifiers")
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
    project, new = Project.objects.get_or_create(slug=slug_for(name), defaults={"name": name})
    if not new:
        raise UserError(f"The name “{name}” is taken. Choose another.")
    Member.objects.create(project=project, user=user, role=Role.MANAGER)
    return project


@transaction.atomic
def configure(project: Project, changes: dict[str, Any]) -> None:
    """Change any of FIELDS. The slug stays, so that links and scripts keep working."""
    if "classes" in changes:
        changes = {**changes, "classes": [label for label in LABELS if label in changes["classes"]]}
        if not changes["classes"]:
            raise UserError("Keep at least one class.")
    changed = [name for name, value in changes.items() if getattr(project, name) != value]
    for name in changed:
        setattr(project, name, changes[name])
    project.save(update_fields=changed)
    if "double_percent" in changed:
        set_aside(project)
    if {"classes", "coder", "auto_train"}.intersection(changed):
        announce(project.pk)
