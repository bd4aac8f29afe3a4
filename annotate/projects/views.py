from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from annotate.access import project_page, projects_of
from annotate.models import Member, Post, Role
from annotate.projects import erase
from annotate.projects.forms import NameForm, SettingsForm
from annotate.projects.remains import erasure_plan
from annotate.projects.settings import FIELDS, configure, create_project, may_create


@login_required
def projects(request: Any) -> HttpResponse:
    form = NameForm(request.POST or None)
    if form.is_valid():
        return redirect("project", create_project(request.user, form.cleaned_data["name"]).slug)
    posts = Post.objects.filter(project=OuterRef("pk"))

    def count(rows: Any) -> Subquery:
        return Subquery(rows.values("project").annotate(count=Count("pk")).values("count"))

    listed = projects_of(request.user).annotate(post_count=count(posts), gold_count=count(posts.gold()))
    context = {"projects": listed, "form": form, "may_create": may_create(request.user)}
    return render(request, "projects/list.html", context)


@project_page(Role.MANAGER)
def settings(request: HttpRequest, member: Member) -> HttpResponse:
    form = SettingsForm(request.POST or None, initial={name: getattr(member.project, name) for name in FIELDS})
    if form.is_valid():
        configure(member.project, form.changes)
        messages.success(request, "The settings are saved.")
        return redirect("project-settings", member.project.slug)
    return render(request, "projects/settings.html", {"form": form})


@project_page(Role.MANAGER)
def erase_project(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method != "POST":
        return render(request, "projects/erase.html")
    erase.erase_project(member, request.POST.get("confirm", ""))
    messages.success(request, "The project is erased.")
    return redirect("projects")


@project_page(Role.MANAGER)
def erase_post(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    post = get_object_or_404(Post, project=member.project, pk=pk)
    if request.method != "POST":
        return render(request, "projects/erase_post.html", {"post": post, **erasure_plan(post)})
    quoting = ", ".join(other.key for other in erase.erase_post(member, post).quoting)
    messages.success(
        request, "The post is erased." + f" These posts still repeat its words: {quoting}." * bool(quoting)
    )
    return redirect("posts", member.project.slug)
