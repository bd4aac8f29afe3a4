"""The review pages only show the queue. Their script sends decisions to the API."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotate.access import project_page
from annotate.labelling.editor_payload import editor_data
from annotate.models import Member, Project, Role
from annotate.pagination import page_of
from medlabel.text.classes import BY_CODE
from medlabel.text.spans import MODEL, Span
from training.review.queue import sentences_in, terms_in
from training.review.serializers import ReviewSentenceSerializer, ReviewTermSerializer


@project_page(Role.CURATOR)
def terms(request: HttpRequest, member: Member) -> HttpResponse:
    decided, label = "decided" in request.GET, request.GET.get("label")
    listed = terms_in(member.project, member, decided)
    page = page_of(request, listed.filter(label=label) if label in BY_CODE else listed)
    context = {
        "decided": decided,
        "label": label,
        "page": page,
        "items": ReviewTermSerializer(page, many=True).data,
        "classes": [BY_CODE[code] for code in member.project.classes],
    }
    return render(request, "review/terms.html", context)


@project_page(Role.CURATOR)
def sentences(request: HttpRequest, member: Member) -> HttpResponse:
    decided = "decided" in request.GET
    page = page_of(request, sentences_in(member.project, member, decided), 25)
    items = ReviewSentenceSerializer(page, many=True).data
    sheets = {item["id"]: _sheet(member.project, item) for item in items}
    context = {"decided": decided, "page": page, "items": items, "sheets": sheets}
    return render(request, "review/sentences.html", context)


def _sheet(project: Project, sentence: dict[str, Any]) -> dict[str, Any]:
    """Return what the editor needs to correct the sentence, and the spans that undoing brings back."""
    flagged = editor_data(project, sentence["text"], [Span(**span, origin=MODEL) for span in sentence["flagged"]])
    sheet = editor_data(project, sentence["text"], [Span(**span) for span in sentence["spans"]])
    return sheet | {"flagged": flagged["spans"]}
