from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_POST

from annotate.access import project_page, require
from annotate.blind import is_hidden
from annotate.integers import posted_integer
from annotate.labelling.adjudication import posts_to_settle, require_sight
from annotate.labelling.editor_payload import find_annotation, find_post, palette
from annotate.labelling.flags import resolve_flag, visible_flags
from annotate.labelling.guidelines import KIND_GUIDE, MAX_GUIDELINES, set_guidelines
from annotate.labelling.history import post_history, restore_version
from annotate.models import Annotation, Member, Post, ReadingList, Role, State, Status
from annotate.pagination import page_of
from annotate.project_history import project_version
from medlabel.errors import Conflict


@project_page()
def label(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    post = None if pk is None else find_post(member, pk)
    if post and "own" not in request.GET and _would_correct(member, post):
        return redirect("adjudicate", member.project.slug, pk)
    done = Annotation.objects.filter(project=member.project, annotator=member.name, status=Status.DONE)
    return _editor(request, member, post, done=done.filter(adjudicated=False).count())


def _would_correct(member: Member, post: Post) -> bool:
    """A curator who opens a post that only others have labelled expects to see their labels."""
    others_only = post.state != State.OPEN and find_annotation(member, post) is None
    return member.curates and others_only and not is_hidden(member, post)


@project_page()
def read_list(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    listed = get_object_or_404(member.project.reading_lists, pk=pk)
    read = listed.entries.filter(post__gold_statements__isnull=False).count()
    return _editor(request, member, None, done=read, reading_list=listed)


@project_page(Role.CURATOR)
def adjudicate(request: HttpRequest, member: Member, pk: int | None = None) -> HttpResponse:
    post = None if pk is None else find_post(member, pk)
    if post:
        require_sight(member, post)
    return _editor(request, member, post, done=0, adjudicating=True)


@gzip_page  # nothing that a request sends is shown on it, so its length betrays no secret
def _editor(
    request: HttpRequest,
    member: Member,
    post: Post | None,
    done: int,
    adjudicating: bool = False,
    reading_list: ReadingList | None = None,
) -> HttpResponse:
    project = member.project
    setup = {
        "api": reverse("api-next", args=[project.slug]).removesuffix("next/"),
        "pages": reverse("label", args=[project.slug]),
        "login": reverse("login"),
        "user": member.name,
        # Several installations can take turns at one address, and so share the browser's storage.
        "storage": f"medlabel:{project.pk}:{project.created.timestamp():.0f}:{member.user.pk}",
        "adjudicating": adjudicating,
        "list": reading_list and {"id": reading_list.pk, "posts": reading_list.entries.count()},
        "post": post and post.pk,
        "done": done,
        "classes": [asdict(entry) for entry in palette(project, project.span_classes)],
        "kinds": [asdict(kind) for kind in KIND_GUIDE],
    }
    context = {
        "setup": setup,
        "adjudicating": adjudicating,
        "list": reading_list,
        "no_posts": not project.posts.exists(),
        "disputes": posts_to_settle(member).count() if member.curates and not adjudicating else 0,
        "open_flags": visible_flags(member, resolved=False).count() if member.curates else 0,
    }
    return render(request, "labelling/editor.html", context | _guide(member))


def _guide(member: Member) -> dict[str, Any]:
    return {"classes": palette(member.project), "kinds": KIND_GUIDE}


@project_page()
def history(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    post = find_post(member, pk)
    own, adjudication = (find_annotation(member, post, adjudicated) for adjudicated in (False, True))
    context = {
        "post": post,
        "page": page_of(request, post_history(member, post), 20),
        "blind": is_hidden(member, post),
        "own": own,
        "adjudication": adjudication if member.curates else None,
    }
    return render(request, "labelling/history.html", context)


@project_page()
@require_POST
def restore(request: HttpRequest, member: Member, pk: int, version: int) -> HttpResponse:
    as_gold = "as_gold" in request.POST
    restore_version(member, find_post(member, pk), version, as_gold, posted_integer(request, "version"))
    messages.success(request, "That version is now the post’s gold." if as_gold else "That version is yours again.")
    return redirect("post-history", member.project.slug, pk)


@project_page()
def guidelines(request: HttpRequest, member: Member) -> HttpResponse:
    project, context = member.project, dict[str, Any]()
    if request.method == "POST":
        require(member, Role.MANAGER)
        typed = request.POST.get("guidelines", "").replace("\r\n", "\n")
        try:
            set_guidelines(project, typed, member.name, posted_integer(request, "version"))
        except Conflict as conflict:  # the form keeps what was typed, above the guidelines as they now stand
            context |= {"typed": typed, "conflict": str(conflict)}
        else:
            messages.success(request, "The guidelines are saved.")
            return redirect("guidelines", project.slug)
    context |= {"version": project_version(project), "max_length": MAX_GUIDELINES} | _guide(member)
    context.setdefault("typed", project.guidelines)
    return render(request, "labelling/guidelines.html", context, status=409 if "conflict" in context else 200)


@project_page()
def flags(request: HttpRequest, member: Member) -> HttpResponse:
    resolved = "resolved" in request.GET
    context = {"page": page_of(request, visible_flags(member, resolved), 25), "resolved": resolved}
    return render(request, "labelling/flags.html", context)


@project_page(Role.CURATOR)
@require_POST
def resolve(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    resolved = "reopen" not in request.POST
    resolve_flag(member, pk, resolved)
    messages.success(request, "The flag is resolved." if resolved else "The flag is open again.")
    return redirect("flags", member.project.slug)
