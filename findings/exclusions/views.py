from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.integers import required_integer
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from findings.exclusions import decisions
from findings.exclusions.language import exclude_foreign_posts, latest_search, start_search, undecided_posts
from findings.scope.models import PostExclusion, standing_exclusions
from medlabel.errors import UserError


def _ticked_posts(request: HttpRequest) -> list[int]:
    values = request.POST.getlist("post")
    if not values or not all(value.isdecimal() and len(value) < 19 for value in values):
        raise UserError("Tick the posts to exclude.")
    return list(map(int, values))


def _say(request: HttpRequest, posts: int, state: str) -> None:
    changed = f"{posts:,} post{pluralize(posts, ' is,s are')} {state}."
    messages.success(request, changed if posts else "Nothing has changed.")


@project_page(Role.CURATOR)
def exclusions(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        form, version = request.POST, required_integer(request, "version")
        if "undo" in form:
            _say(request, decisions.undo_reason(project, form.get("undo", ""), member.name, version), "counted again")
        else:
            key, reason = form.get("key"), form.get("reason", "")
            posts = _ticked_posts(request) if key is None else decisions.posts_with_key(project, key)
            _say(request, decisions.exclude_posts(project, posts, reason, member.name, version), "now excluded")
        return redirect("exclusions", project.slug)
    context = {
        "version": decisions.latest_version(project),
        "reasons": decisions.reasons(project),
        "usual": decisions.USUAL_REASONS,
        "page": page_of(request, project.post_exclusions.select_related("post").order_by("-pk"), 30),
    }
    return render(request, "exclusions/list.html", context)


@project_page(Role.CURATOR)
@require_safe
def exclude_post(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    context = {
        "version": decisions.latest_version(member.project),
        "post": get_object_or_404(Post, project=member.project, pk=pk),
        "exclusion": standing_exclusions(member.project.pk).filter(post=pk).first(),
        "usual": decisions.USUAL_REASONS,
    }
    return render(request, "exclusions/post.html", context)


@project_page(Role.CURATOR)
@require_POST
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    exclusion = get_object_or_404(PostExclusion, project=member.project, pk=pk)
    _say(request, decisions.undo_exclusion(exclusion, member.name), "counted again")
    return redirect("exclusions", member.project.slug)


@project_page(Role.CURATOR)
def languages(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        if "last" in request.POST:
            _say(
                request, exclude_foreign_posts(project, member.name, required_integer(request, "last")), "now excluded"
            )
        else:
            start_search(project, member.name)
        return redirect("languages", project.slug)
    found = undecided_posts(project)
    context = {
        "version": decisions.latest_version(project),
        "job": latest_search(project),
        "page": page_of(request, found),
        "last": found.last(),
        "reason": decisions.NOT_ENGLISH,
    }
    return render(request, "exclusions/languages.html", context)
