"""Using a one-time link."""

from axes.utils import reset as unlock
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from medlabel.errors import UserError
from medlabel.site.accounts.links import check_reach
from medlabel.site.accounts.members import account_named, add_member, clean_name, find_account, has_labels
from medlabel.site.accounts.models import Link


def needs_sign_in(link: Link) -> bool:
    """An invitation for somebody who has a password does not set another."""
    user = find_account(link.name) if link.purpose == Link.Purpose.INVITATION else None
    return user is not None and user.has_usable_password()


@transaction.atomic
def set_up_account(link: Link, name: str, password: str) -> User:
    """Make or take over the account that the link is for, and give it this password."""
    name = link.name or clean_name(name)
    existing = find_account(name)
    open_invitation = link.purpose == Link.Purpose.INVITATION and not link.name
    if needs_sign_in(link) or (open_invitation and (existing or has_labels(name))):
        raise UserError(f"The name “{name}” is taken. If it is yours, sign in or ask for an invitation in that name.")
    if existing:
        check_reach(link.maker, existing)
    user = existing or account_named(name)
    user.is_superuser |= link.purpose == Link.Purpose.FIRST_ACCOUNT
    _spend(link, user)
    set_password(user, password)
    return user


@transaction.atomic
def accept_invitation(link: Link, user: User) -> None:
    """Join with an account that one already has."""
    if link.name and find_account(link.name) != user:
        raise UserError(f"This invitation is for {link.name}. Sign out, and open it again.")
    is_member = user.memberships.filter(project=link.project).exists()
    if not link.name and is_member:
        raise UserError("You are a member already. The link still works: send it to the person it is for.")
    if not link.name and has_labels(user.username, link.project):
        raise UserError(f"The project has labels by a “{user.username}”. Ask for an invitation in that name.")
    _spend(link, user)


def check_password(request: HttpRequest, user: User, password: str) -> None:
    """Check it as a login does, so that guesses count towards the same limit."""
    if authenticate(request, username=user.username, password=password) is None:
        raise UserError("The old password is wrong.")


def set_password(user: User, password: str) -> None:
    """Whoever knew the old password loses what it gave them: Django ends their sessions, and the tokens go."""
    if user.has_usable_password():
        user.tokens.all().delete()
    user.set_password(password)
    user.save()
    Link.objects.filter(purpose=Link.Purpose.PASSWORD, name=user.username).delete()
    unlock(username=user.username)


def _spend(link: Link, user: User) -> None:
    if not Link.objects.filter(pk=link.pk).delete()[0]:  # two people opened it at once
        raise UserError("This link has just been used. Ask for a new one.")
    if link.project:
        held = user.memberships.filter(project=link.project).values_list("role", flat=True)
        add_member(link.project, user, max([link.role, *held]))
