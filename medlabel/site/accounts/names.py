"""Names. Labels are recorded by name, so whoever holds a name holds its labels."""

from django.contrib.auth.models import User

from annotate.models import Annotation, Project
from medlabel.errors import UserError

MAX_LENGTH = 150


def clean_name(name: str) -> str:
    """Any printable name will do: it may have to match an annotator's in an imported file."""
    name = User.normalize_username(name.strip())
    if not name or len(name) > MAX_LENGTH or not name.isprintable():
        raise UserError(f"A name needs 1 to {MAX_LENGTH} printable characters.")
    return name


def find_account(name: str) -> User | None:
    """Two accounts never differ by letter case alone."""
    return User.objects.filter(username__iexact=name).first()


def account_named(name: str) -> User:
    """Return the account, making it without a password if it is new."""
    name = clean_name(name)
    return find_account(name) or User.objects.create_user(name)


def has_labels(name: str, project: Project | None = None) -> bool:
    projects = [project] if project else Project.objects.all()  # the index on annotators starts with the project
    return Annotation.objects.filter(project__in=projects, annotator=name).exists()
