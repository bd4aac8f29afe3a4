"""The one access check. Every object is reached through the membership that it returns."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.text import slugify

from annotate.models import Member, Project, Role
from annotate.sql import first_row

View = Callable[..., HttpResponseBase]


def project_slug(name: str) -> str:
    return slugify(name, allow_unicode=True)


def membership(user: Any, slug: str, role: Role = Role.ANNOTATOR) -> Member:
    """Return the user's membership: 404 for an outsider, who must not learn the name, and 403 for a lower role."""
    slug = project_slug(slug)
    project = first_row(Project, "slug = %(slug)s", slug=slug)
    if project is None:
        raise Http404("No such project.")
    member = first_row(Member, "project_id = %(project)s AND user_id = %(user)s", project=project.pk, user=user.pk)
    if user.is_superuser and not (member and member.manages):
        # The site's owner manages each project that has no manager, such as one made by a command.
        managed = project.members.filter(role=Role.MANAGER).exists()
        member = member if managed else Member(role=Role.MANAGER)
    if member is None:
        raise Http404("No such project.")
    member.project, member.user = project, user
    require(member, role)
    return member


def projects_of(user: Any, role: Role = Role.ANNOTATOR) -> QuerySet[Project]:
    """The projects in which `membership` would give the user this role."""
    own = Q(pk__in=Member.objects.filter(user=user, role__gte=role).values("project"))
    managed = Q(pk__in=Member.objects.filter(role=Role.MANAGER).values("project"))
    return Project.objects.filter(own | ~managed if user.is_superuser else own)


def require(member: Member, role: Role) -> None:
    if member.role < role:
        raise PermissionDenied(f"This needs the {role.label.lower()} role.")


def project_page(role: Role = Role.ANNOTATOR) -> Callable[[View], View]:
    """Turn `view(request, member, ...)` into a page under a project's URL."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def page(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            member = membership(request.user, slug, role)
            request.member = member  # type: ignore[attr-defined]
            return view(request, member, **kwargs)

        return page

    return decorate
