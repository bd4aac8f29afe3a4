"""Making one-time links: for the first account, an invitation or a new password."""

import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from annotate.access import projects_of
from annotate.models import Member, Project, Role
from medlabel.errors import UserError
from medlabel.site.accounts.members import clean_name, find_account, take_charge
from medlabel.site.accounts.models import Link, hashed

LIFETIMES = {
    Link.Purpose.FIRST_ACCOUNT: timedelta(days=7),
    Link.Purpose.INVITATION: timedelta(days=7),
    Link.Purpose.PASSWORD: timedelta(days=1),
}


def first_account_link() -> str:
    """Return the path that makes the site's owner, or nothing once there is one."""
    return "" if has_owner() else _make(Link.Purpose.FIRST_ACCOUNT)[1]


def has_owner() -> bool:
    return User.objects.filter(is_superuser=True).exists()


@transaction.atomic
def invite(manager: Member, role: int, name: str = "") -> tuple[Link, str]:
    """Invite one person. With a name, they get that name and the labels that bear it."""
    take_charge(manager)
    name = clean_name(name) if name else ""
    return _make(Link.Purpose.INVITATION, project=manager.project, role=role, name=name, maker=manager.user)


def invitations(project: Project) -> QuerySet[Link]:
    return Link.objects.filter(project=project, expires__gt=timezone.now()).select_related("maker")


@transaction.atomic
def password_link(user: User, maker: User | None = None) -> str:
    """Return the path that sets the user's password. Earlier ones stop working."""
    check_reach(maker, user)
    Link.objects.filter(purpose=Link.Purpose.PASSWORD, name=user.username).delete()
    return _make(Link.Purpose.PASSWORD, name=user.username, maker=maker)[1]


def check_reach(maker: User | None, user: User) -> None:
    """Whoever holds a link could keep it and become the user, so its maker must gain nothing by that."""
    if maker is None or maker == user:
        return
    beyond = user.memberships.exclude(project__in=projects_of(maker, Role.MANAGER))
    if user.is_superuser or beyond.exists() or not user.memberships.exists():
        raise UserError(
            f"{user.username}'s account reaches beyond the projects that {maker.username} manages. "
            f"Whoever runs the server can set its password with `medlabel user {user.username} --link`."
        )


def find_link(secret: str) -> Link | None:
    """Return the link if it still works."""
    link = Link.objects.filter(digest=hashed(secret), expires__gt=timezone.now()).first()
    if link is None:
        return None
    if link.purpose == Link.Purpose.FIRST_ACCOUNT:
        works = not has_owner()
    elif link.purpose == Link.Purpose.PASSWORD:
        works = find_account(link.name) is not None
    else:
        works = link.project in projects_of(link.maker, Role.MANAGER)
    return link if works else None


def absolute(request: Any, path: str) -> str:
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _make(purpose: Link.Purpose, **fields: Any) -> tuple[Link, str]:
    now, secret = timezone.now(), secrets.token_urlsafe(24)
    Link.objects.filter(expires__lt=now).delete()
    link = Link.objects.create(purpose=purpose, digest=hashed(secret), expires=now + LIFETIMES[purpose], **fields)
    return link, reverse("link", args=[secret])
