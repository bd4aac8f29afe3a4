from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotate.access import project_page, require
from annotate.blind import is_hidden
from annotate.labelling.adjudication import disputed_posts, require_sight
from annotate.labelling.editor_payload import find_annotation, find_post
from annotate.labelling.flags import resolve_flag, visible_flags
from annotate.labelling.guidelines import MAX_GUIDELINES, set_guidelines
from annotate.labelling.history import post_history, restore_version
from annotate.models import Annotation, Member, Post, Role, State, Status
from annotate.pagination import page_of
from medlabel.text.classes import CLASSES, OUTSIDE


@project_page()
def label(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    if pk is not None and "own" not in request.GET and _would_correct(member, find_post(member, pk)):
        return redirect("adjudicate", member.project.slug, pk)
    done = Annotation.objects.filter(project=member.project, annotator=member.name, status=Status.DONE)
    return _editor(request, member, pk, adjudicating=False, count=done.filter(adjudicated=False).count())


def _would_correct(member: Member, post: Post) -> bool:
    """A curator who opens a post that only others have labelled expects to see their labels."""
    others_only = post.state != State.OPEN and find_annotation(member, post) is None
    return member.curates and others_only and not is_hidden(member, post)


@project_page(Role.CURATOR)
def adjudicate(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    if pk is not None:
        require_sight(member, find_post(member, pk))
    return _editor(request, member, pk, adjudicating=True, count=0)


def _editor(request: HttpRequest, member: Member, pk: int | None, adjudicating: bool, count: int) -> HttpResponse:
    project = member.project
    setup = {
        "api": reverse("api-next", args=[project.slug]).removesuffix("next/"),
        "pages": reverse("label", args=[project.slug]),
        "login": reverse("login"),
        "user": member.name,
        # Several installations can take turns at one address, and so share the browser's storage.
        "storage": f"medlabel:{project.pk}:{project.created.timestamp():.0f}:{member.user.pk}",
        "adjudicating": adjudicating,
        "post": pk and find_post(member, pk).pk,
        "done": count,
        "classes": [asdict(entry) for entry in CLASSES],
    }
    context = {"setup": setup, "adjudicating": adjudicating, "no_posts": not project.posts.exists()}
    return render(request, "labelling/editor.html", context | _frame(member))


def _frame(member: Member) -> dict[str, Any]:
    return {
        "classes": [entry for entry in CLASSES if entry.code in (*member.project.classes, OUTSIDE)],
        "disputes": disputed_posts(member).count() if member.curates else 0,
        "open_flags": visible_flags(member, resolved=False).count(),
    }


@project_page()
def history(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    post = find_post(member, pk)
    context = {"post": post, "page": page_of(request, post_history(member, post), 20), "blind": is_hidden(member, post)}
    return render(request, "labelling/history.html", context)


@project_page()
@require_POST
def restore(request: HttpRequest, member: Member, pk: int, version: int) -> HttpResponse:
    as_gold = "as_gold" in request.POST
    restore_version(member, find_post(member, pk), version, as_gold)
    messages.success(request, "That version is now the post’s gold." if as_gold else "That version is yours again.")
    return redirect("post-history", member.project.slug, pk)


@project_page()
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        require(member, Role.MANAGER)
        set_guidelines(member.project, request.POST.get("guidelines", "").replace("\r\n", "\n"))
        messages.success(request, "The guidelines are saved.")
        return redirect("guidelines", member.project.slug)
    return render(request, "labelling/guidelines.html", {"max_length": MAX_GUIDELINES} | _frame(member))


@project_page()
def flags(request: HttpRequest, member: Member) -> HttpResponse:
    resolved = "resolved" in request.GET
    context = {"page": page_of(request, visible_flags(member, resolved), 25), "resolved": resolved}
    return render(request, "labelling/flags.html", context | _frame(member))


@project_page(Role.CURATOR)
@require_POST
def resolve(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    resolved = "reopen" not in request.POST
    resolve_flag(member, pk, resolved)
    messages.success(request, "The flag is resolved." if resolved else "The flag is open again.")
    return redirect("flags", member.project.slug)
