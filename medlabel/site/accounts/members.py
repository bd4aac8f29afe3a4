"""Who belongs to a project. Their labels stay when they leave."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from annotate.blind import set_aside
from annotate.models import Annotation, Member, Project, Role
from medlabel.errors import UserError

MAX_LENGTH = 150


def members_of(project: Project) -> QuerySet[Member]:
    return Member.objects.filter(project=project).select_related("user").order_by("-role", "user__username")


@transaction.atomic
def add_member(project: Project, user: User, role: int | None) -> Member:
    """Give the user this role. With None, a member keeps theirs and a newcomer is an annotator."""
    change = {"role": role} if role else {}
    member, new = Member.objects.update_or_create(
        project=project, user=user, defaults=change, create_defaults={"role": role or Role.ANNOTATOR}
    )
    if new:
        set_aside(project)
    return member


def take_charge(manager: Member) -> None:
    """Make the site's owner a real member, so that they count as one and stay when another manager comes."""
    if manager.pk is None:
        add_member(manager.project, manager.user, Role.MANAGER)


@transaction.atomic
def change_role(manager: Member, member: Member, role: int) -> None:
    take_charge(manager)
    if role != Role.MANAGER:
        _keep_a_manager(member)
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def remove_member(manager: Member, member: Member) -> None:
    take_charge(manager)
    _keep_a_manager(member)
    member.delete()
    set_aside(member.project)


def _keep_a_manager(leaving: Member) -> None:
    managers = Member.objects.select_for_update().filter(project=leaving.project_id, role=Role.MANAGER)
    if [manager.pk for manager in managers] == [leaving.pk]:
        raise UserError(f"{leaving.name} is the project's only manager. Make somebody else a manager first.")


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
