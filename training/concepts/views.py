"""The unsure phrases in the review queue."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.concepts import phrases
from annotate.concepts.lookup import search_concepts
from annotate.integers import posted_integer
from annotate.models import Member, Role
from annotate.pagination import page_of
from medlabel.errors import UserError


@project_page(Role.CURATOR)
@require_safe
def options(request: HttpRequest, member: Member) -> HttpResponse:
    """The suggestions under a field in which a concept is being typed."""
    found = search_concepts(member.project, typed := request.GET.get("concept", ""))
    return render(request, "concepts/options.html", {"found": found, "typed": typed})


@project_page(Role.CURATOR)
@require_safe
def review(request: HttpRequest, member: Member) -> HttpResponse:
    decided = "decided" in request.GET
    page = page_of(request, (phrases.decided_phrases if decided else phrases.unsure_phrases)(member.project), 25)
    context = {"page": page, "phrases": phrases.described(member, page), "decided": decided}
    return render(request, "concepts/review.html", context)


@project_page(Role.CURATOR)
@require_safe
def history(request: HttpRequest, member: Member) -> HttpResponse:
    page = page_of(request, phrases.phrase_history(member.project), 100)
    return render(request, "concepts/history.html", {"page": page})


@project_page(Role.CURATOR)
@require_POST
def decide(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    action, concept = request.POST.get("action"), request.POST.get("concept", "")
    phrase, version = phrases.find_phrase(member.project, pk), posted_integer(request, "version")
    if action == "undo":
        phrases.undo_recode(member.project, phrase, member.name, version)
    elif action == "leave" or concept.strip():
        phrases.recode_phrase(member.project, phrase, "" if action == "leave" else concept, member.name, version)
        messages.success(request, "Decided for every occurrence. You can undo it under Past decisions.")
    else:
        raise UserError("Type the name of a concept first.")
    return redirect(reverse("review-phrases", args=[member.project.slug], query=request.GET))
