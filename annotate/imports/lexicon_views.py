"""The pages that import terms and vocabularies."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotate.access import project_page
from annotate.concepts.lookup import has_vocabulary, search_concepts
from annotate.dictionaries.store import dictionary_of
from annotate.imports import terms, vocabularies
from annotate.imports.pipeline import Kind, imports_of, receive, start
from annotate.imports.views import undo_page
from annotate.models import Member, Role
from annotate.pagination import page_of
from medlabel.formats.limits import MAX_FILE_BYTES, MEGABYTE
from medlabel.text.vocabulary import starter_vocabulary

_PAGES = {Kind.TERMS.value: "dictionary-imports", Kind.VOCABULARY.value: "vocabulary"}


@project_page(Role.CURATOR)
def term_imports(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        label = request.POST.get("label", "")
        options = {"label": label and dictionary_of(member.project, label)}
        start(member, receive(member, Kind.TERMS, request.FILES.getlist("files"), options))
        return redirect("dictionary-imports", member.project.slug)
    context = _earlier(request, member, Kind.TERMS, terms.describe) | {"limit": MAX_FILE_BYTES // MEGABYTE}
    return render(request, "imports/terms.html", context)


@project_page(Role.CURATOR)
def vocabulary(request: HttpRequest, member: Member) -> HttpResponse:
    project, query = member.project, request.GET.get("q", "")
    if request.method == "POST":
        start(member, receive(member, Kind.VOCABULARY, request.FILES.getlist("files"), {}))
        return redirect("vocabulary", project.slug)
    context = _earlier(request, member, Kind.VOCABULARY, vocabularies.describe) | {
        "sources": vocabularies.vocabulary_sources(project),
        "starter_size": 0 if has_vocabulary(project) else len(starter_vocabulary().names),
        "query": query,
        "found": search_concepts(project, query, limit=50),
    }
    return render(request, "imports/vocabulary.html", context)


def _earlier(request: HttpRequest, member: Member, kind: str, describe: Callable[[Any], str]) -> dict[str, Any]:
    page = page_of(request, imports_of(member.project, kind), size=20)
    return {
        "page": page,
        "active": [record.latest_job for record in page if record.status == "running"],
        "ended": [(each, describe(each.report) if each.report else "") for each in page if each.status != "running"],
    }


@project_page(Role.CURATOR)
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    record = get_object_or_404(member.project.imports, kind__in=_PAGES, pk=pk)
    return undo_page(request, member, record, reverse(_PAGES[record.kind], args=[member.project.slug]))
