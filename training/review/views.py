"""The review pages only show the queue. Their script sends decisions to the API."""

from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotate.access import project_page
from annotate.labelling.editor_payload import editor_data
from annotate.models import Member, Role
from medlabel.text.spans import MODEL, Span
from training.review.queue import sentences_in, terms_in
from training.review.serializers import sentences_as_json, terms_as_json

TERMS_A_PAGE, SENTENCES_A_PAGE = 50, 25


@project_page(Role.CURATOR)
def terms(request: HttpRequest, member: Member) -> HttpResponse:
    """With no query this is where a link to Review leads, so it goes on to the sentences if only they wait."""
    project, decided, label = member.project, "decided" in request.GET, request.GET.get("label")
    listed = terms_in(project, member, decided)
    if not request.GET and not listed.exists() and sentences_in(project, member).exists():
        return redirect("review-sentences", project.slug)
    classes = project.span_classes
    shown, after = _page(request, listed.filter(label=label) if label in classes else listed, decided, TERMS_A_PAGE)
    context = {
        "decided": decided,
        "label": label,
        "after": after,
        "items": terms_as_json(project, shown),
        "classes": [classes[code] for code in project.classes],
    }
    return render(request, "review/terms.html", context)


@project_page(Role.CURATOR)
def sentences(request: HttpRequest, member: Member) -> HttpResponse:
    decided = "decided" in request.GET
    shown, after = _page(request, sentences_in(member.project, member, decided), decided, SENTENCES_A_PAGE)
    items = sentences_as_json(shown)
    for item in items:
        # Tokens are cut at the edges of the spans of each decision, so that any of them can be corrected further.
        edges = [*item["flagged"], *(span for past in item["history"] for span in past["spans"] or ())]
        item["editor"] = editor_data(member.project, item["text"], [Span(**span, origin=MODEL) for span in edges])
    return render(request, "review/sentences.html", {"decided": decided, "after": after, "items": items})


def _page(request: HttpRequest, items: QuerySet[Any], decided: bool, size: int) -> tuple[list[Any], str]:
    """Return the items after the place in `after`, and the place where the next page starts, if there is one.

    A page number would not do: each decision takes an item off the list, and the next page would skip as many.
    """
    field = "decided" if decided else "usefulness"
    value, _, pk = request.GET.get("after", "").rpartition("_")
    with suppress(ValueError, ValidationError):  # then it is the first page
        items = items.filter(Q((f"{field}__lt", value)) | Q((field, value), pk__gt=int(pk)))
    shown = list(items[: size + 1])
    last = shown[size - 1] if len(shown) > size else None
    return shown[:size], f"{getattr(last, field)}_{last.pk}" if last else ""
