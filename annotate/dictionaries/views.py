"""The dictionaries' pages."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.dictionaries.changes import add_terms, dictionary_version, move_terms, remove_terms, term_history
from annotate.dictionaries.search import Listing, export_terms, summaries
from annotate.dictionaries.store import dictionary_of
from annotate.downloads import download
from annotate.integers import posted_integer
from annotate.models import Member, Project, Role
from annotate.pagination import page_of
from medlabel.errors import UserError
from medlabel.wording import plural


@project_page()
@require_safe
def browse(request: HttpRequest, member: Member) -> HttpResponse:
    project, query = member.project, request.GET.get("q", "").strip()
    version = dictionary_version(project)  # first, so that it is no newer than the terms shown
    found = summaries(project, query)
    label = dictionary_of(project, request.GET.get("label") or next((each.label for each in found if each.terms), "SD"))
    removed = "removed" in request.GET
    context = {
        "summaries": found,
        "label": label,
        "span_class": project.span_classes.get(label),
        "classes": list(project.span_classes.values()),
        "version": version,
        "likely_move": {"SD": "SYM", "P": "N", "N": "P"}.get(label, "SD"),
        "query": query,
        "removed": removed,
        "removed_count": len(Listing(project, label, removed=True)),
        "page": page_of(request, Listing(project, label, query, removed), size=90),
    }
    return render(request, "dictionaries/browse.html", context)


@project_page(Role.CURATOR)
@require_POST
def change(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    signed: dict[str, Any] = {"by": member.name, "version": posted_integer(request, "version")}
    label, action = dictionary_of(project, request.POST.get("label", "")), request.POST.get("action")
    terms = [
        term for term in (*request.POST.getlist("term"), *request.POST.get("new", "").splitlines()) if term.strip()
    ]
    if not terms:
        raise UserError("Type a term first." if "new" in request.POST else "Tick one or more terms first.")
    if action == "remove":
        changed, done = remove_terms(project, label, terms, **signed), f"removed from {label}"
    elif action == "move":
        to = dictionary_of(project, request.POST.get("to", ""))
        changed, done = move_terms(project, label, terms, to, **signed), f"moved from {label} to {to}"
    else:
        changed, done = add_terms(project, label, terms, **signed), f"added to {label}"
    rest = f" {len(terms) - len(changed):,} needed no change." if len(changed) < len(terms) else ""
    messages.success(request, f"{plural(len(changed), 'term')} {done}.{rest}")
    return redirect(reverse("dictionaries", args=[project.slug], query=request.GET or {"label": label}))


@project_page(Role.CURATOR)
@require_safe
def history(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "dictionaries/history.html", {"page": page_of(request, term_history(member.project), 100)})


@project_page(Role.CURATOR)
@require_safe
def export(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    return dictionary_download(member.project, request.GET.get("label", ""))


def dictionary_download(project: Project, label: str) -> StreamingHttpResponse:
    label = label and dictionary_of(project, label)
    name = f"{project.slug}-{label or 'dictionaries'}.csv"
    return download(export_terms(project, label), name, "text/csv; charset=utf-8")
