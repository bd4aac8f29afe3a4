"""A project's members page."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotate.access import project_page, projects_of
from annotate.models import Member, Role
from medlabel.errors import UserError
from medlabel.site.accounts.forms import InvitationForm, RoleForm
from medlabel.site.accounts.links import LIFETIMES, absolute, invitations, invite, password_link
from medlabel.site.accounts.members import change_role, members_of, remove_member
from medlabel.site.accounts.models import Link


@project_page(Role.MANAGER)
def members(request: HttpRequest, member: Member) -> HttpResponse:
    form = InvitationForm(request.POST or None)
    if not form.is_valid():
        return _page(request, member, form=form)
    link, path = invite(member, **form.cleaned_data)
    return _page_with_link(request, member, Link.Purpose.INVITATION, link.name, path)


@project_page(Role.MANAGER)
@require_POST
def role(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    other, form = get_object_or_404(members_of(member.project), pk=pk), RoleForm(request.POST)
    if not form.is_valid():
        raise UserError("Choose annotator, curator or manager.")
    change_role(member, other, form.cleaned_data["role"])
    messages.success(request, f"{other.name} is now {other.get_role_display().lower()}.")
    return redirect(_onward(member))


@project_page(Role.MANAGER)
@require_POST
def remove(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    other = get_object_or_404(members_of(member.project), pk=pk)
    remove_member(member, other)
    messages.success(request, f"{other.name} is no longer a member. Their labels stay.")
    return HttpResponseClientRedirect(_onward(member))


@project_page(Role.MANAGER)
def new_password_link(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    other = get_object_or_404(members_of(member.project), pk=pk)
    if request.method != "POST":  # the link is shown at this address, so a refusal or a reload leads back here
        return redirect("members", member.project.slug)
    return _page_with_link(request, member, Link.Purpose.PASSWORD, other.name, password_link(other.user, member.user))


@project_page(Role.MANAGER)
@require_POST
def withdraw(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    get_object_or_404(invitations(member.project), pk=pk).delete()
    messages.success(request, "The invitation is withdrawn.")
    return redirect("members", member.project.slug)


def _onward(member: Member) -> str:
    """Managers can remove or demote themselves."""
    still = projects_of(member.user, Role.MANAGER).filter(pk=member.project.pk).exists()
    return reverse("members", args=[member.project.slug]) if still else reverse("projects")


def _page_with_link(request: HttpRequest, member: Member, purpose: Link.Purpose, name: str, path: str) -> HttpResponse:
    link = absolute(request, path)
    local_only = urlsplit(link).hostname in settings.LOOPBACK
    return _page(request, member, link=link, recipient=name, days=LIFETIMES[purpose].days, local_only=local_only)


def _page(request: HttpRequest, member: Member, **context: Any) -> HttpResponse:
    lists = {"members": members_of(member.project), "invitations": invitations(member.project)}
    return render(request, "accounts/members.html", {"form": InvitationForm(), **lists, **context})
