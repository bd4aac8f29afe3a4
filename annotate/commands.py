"""What every command shares: one clear message on bad input, and finding its project."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
from django.core.management import BaseCommand, CommandError

from annotate.access import project_slug
from annotate.models import Project
from annotate.projects.settings import slug_for
from medlabel.errors import UserError

COMMAND_LINE = "the command line"  # who made a decision that a command records


class UserCommand(BaseCommand):
    requires_system_checks: list[str] = []  # they would load every page's code
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color")
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except UserError as error:
            raise CommandError(str(error)) from error
        except OSError as error:
            raise CommandError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from error

    def print_json(self, value: Any) -> None:
        self.stdout.write(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode())

    def report(self, message: str) -> None:
        """Show progress, on stderr."""
        self.stderr.write(message, style_func=str)


def find_project(name: str) -> Project:
    project = _named(name)
    if project is None:
        raise UserError(f"There is no project “{name}”. `medlabel import {name} FILE` makes it.")
    return project


def find_or_create_project(name: str) -> Project:
    return _named(name) or Project.objects.get_or_create(slug=slug_for(name), defaults={"name": name})[0]


def _named(name: str) -> Project | None:
    """A renamed project answers to its address and to its new name."""
    slug, projects = project_slug(name), list(Project.objects.all())
    matches = [each for each in projects if each.slug == slug] or [p for p in projects if project_slug(p.name) == slug]
    return next(iter(matches), None)


@contextmanager
def project_to_import_into(name: str) -> Iterator[Project]:
    """Give the project, and make it if it is new. One that was made for an import that fails goes again."""
    is_new, project = _named(name) is None, find_or_create_project(name)
    try:
        yield project
    except UserError:
        if is_new and not project.imports.exclude(stored=None).exists():
            project.delete()
        raise
