"""The vocabulary's page, and the unsure phrases in the review queue."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.concepts.lookup import search_concepts
from annotate.models import Job, Member, Role
from annotate.pagination import page_of
from medlabel.errors import UserError
from medlabel.text.vocabulary import starter_vocabulary
from training.concepts import phrases
from training.concepts.hooks import IMPORT
from training.concepts.importing import remove_source, start_import, vocabulary_sources


@project_page(Role.CURATOR)
def vocabulary(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        if source := request.POST.get("remove"):
            remove_source(project, source)
            messages.success(request, f"Removed {source}.")
        else:
            start_import(member, request.FILES.getlist("files"))
        return redirect("vocabulary", project.slug)
    query = request.GET.get("q", "")
    context = {
        "sources": vocabulary_sources(project),
        "starter_size": len(starter_vocabulary().names),
        "job": Job.objects.filter(project=project, kind=IMPORT.name).order_by("-pk").first(),
        "query": query,
        "found": search_concepts(project, query, limit=50),
    }
    return render(request, "concepts/vocabulary.html", context)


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
@require_POST
def decide(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    action, concept = request.POST.get("action"), request.POST.get("concept", "")
    if action == "undo":
        phrases.reopen(member.project, pk)
    elif action == "leave" or concept.strip():
        phrases.decide(member.project, pk, "" if action == "leave" else concept, member.name)
        messages.success(request, "Decided for every occurrence. You can undo it under Past decisions.")
    else:
        raise UserError("Type the name of a concept first.")
    return redirect(reverse("review-phrases", args=[member.project.slug], query=request.GET))
