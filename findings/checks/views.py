"""The Check queue's page, the list of checks, and the forms that make and undo one."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.integers import required_integer
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from findings.checks import decisions
from findings.checks.corrections import Correction, correct_statement
from findings.checks.decisions import listed, visible_checks
from findings.counts.evidence import DRUG_SOURCES
from findings.counts.query import parse_query
from findings.counts.selection import Selection
from findings.mentions.editions import status
from medlabel.text.statements import GROUP_OF, KINDS, Statement

_TYPED = ("drug", "concept")


@project_page(Role.CURATOR)
@require_safe
def queue(request: HttpRequest, member: Member) -> HttpResponse:
    filters = request.GET.copy()
    if filters.get("drug") == "" and "form" in filters:  # an empty field means any drug, and a link's blank no drug
        del filters["drug"]
    for name in ("form", "confirmed", "page", "done"):
        filters.pop(name, None)
    chosen = Selection(member.project, parse_query(filters))
    settings = {"filters": filters.urlencode(), "kinds": KINDS, "groups": GROUP_OF, "drugSources": DRUG_SOURCES}
    context = {"query": chosen.query, "kinds": KINDS, "settings": settings, "status": status(member.project)}
    context["groups"] = chosen.rules.groups.values()
    return render(request, "checks/queue.html", context)


@project_page(Role.CURATOR)
@require_safe
def checks(request: HttpRequest, member: Member) -> HttpResponse:
    page = page_of(request, visible_checks(member))
    return render(request, "checks/list.html", {"page": page, "checks": listed(page)})


@project_page(Role.CURATOR)
@require_POST
def correct(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    post, form = get_object_or_404(Post, project=member.project, pk=pk), request.POST
    start, end = required_integer(request, "start"), required_integer(request, "end")
    named = Statement(start, end, form.get("of", ""), form.get("as", ""))
    if "verdict" in form:
        correction = Correction(kind=form["verdict"])
    else:
        # A field that was left alone stays free to follow later decisions.
        drug, concept = (form.get(name) if form.get(name) != form.get(f"old_{name}") else None for name in _TYPED)
        correction = Correction(form.get("kind"), drug, concept, form.get("who"), "stopped" in form)
    made = correct_statement(member, post, named, correction, required_integer(request, "version"))
    return back_to(request, member, done=made.pk, at=f"post-{pk}")


@project_page(Role.CURATOR)
@require_POST
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    decisions.undo(member, get_object_or_404(visible_checks(member), pk=pk))
    messages.success(request, "The check is undone.")
    return back_to(request, member)


def back_to(request: HttpRequest, member: Member, done: int | None = None, at: str = "") -> HttpResponse:
    """Return to the page that the form names as `next`, with the check that was just made."""
    back = request.POST.get("next", "")
    if not (back[:1] == "/" and url_has_allowed_host_and_scheme(back, None)):
        back = reverse("findings", args=[member.project.slug])
    address = urlsplit(back)
    query = QueryDict(address.query, mutable=True)
    query.setlist("done", [str(done)] if done else [])
    return redirect(address._replace(query=query.urlencode(), fragment=at).geturl())
