from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db.models import Count, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page, projects_of
from annotate.integers import posted_integer
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from annotate.project_history import project_history, project_version
from annotate.projects import erase
from annotate.projects.classes import add_class, change_class, delete_class, listed_classes, next_colour
from annotate.projects.forms import ClassForm, NameForm, SettingsForm
from annotate.projects.remains import erasure_plan
from annotate.projects.settings import FIELDS, configure, create_project, may_create
from medlabel.errors import UserError
from medlabel.text.classes import MAX_CLASSES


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
    version = project_version(member.project)
    form = SettingsForm(request.POST or None, initial={name: getattr(member.project, name) for name in FIELDS})
    if form.is_valid():
        configure(member.project, form.changes, member.name, posted_integer(request, "version"))
        messages.success(request, "The settings are saved.")
        return redirect("project-settings", member.project.slug)
    return render(request, "projects/settings.html", {"form": form, "version": version})


@project_page(Role.MANAGER)
def classes(request: HttpRequest, member: Member) -> HttpResponse:
    """List the classes, and add one or with `?edit=CODE` change one."""
    project, version = member.project, project_version(member.project)
    edited = next((own for own in project.own_classes if own["code"] == request.GET.get("edit")), None)
    form = ClassForm(request.POST or None, initial=edited or {"colour": next_colour(project)})
    form.fields["code"].disabled = bool(edited)
    if request.GET.get("edit") and not edited and "code" not in request.POST:
        messages.error(request, "That class has been deleted. You can add it again below.")
    if form.is_valid():
        try:
            if edited:
                change_class(
                    project, edited["code"], by=member.name, version=posted_integer(request, "version"), **form.changes
                )
            else:
                add_class(project, **form.cleaned_data, by=member.name)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The class is saved.")
            return redirect("classes", project.slug)
    context = {
        "classes": listed_classes(project),
        "form": form,
        "edited": edited,
        "most": MAX_CLASSES,
        "version": version,
    }
    return render(request, "projects/classes.html", context)


@project_page(Role.MANAGER)
@require_POST
def switch_class(request: HttpRequest, member: Member) -> HttpResponse:
    code, action = request.POST.get("code", ""), request.POST.get("action")
    version = posted_integer(request, "version")
    if action == "delete":
        delete_class(member.project, code, member.name, version)
        messages.success(request, f"{code} is deleted.")
    else:
        change_class(member.project, code, action == "on", member.name, version)
        messages.success(request, f"{code} is switched {'on' if action == 'on' else 'off, and keeps its labels'}.")
    return redirect("classes", member.project.slug)


@project_page()
def class_colours(request: HttpRequest, member: Member) -> HttpResponse:
    """Only a colour's hue is used, so that every class is readable in light and dark."""
    return render(request, "projects/classes.css", content_type="text/css")


@project_page(Role.MANAGER)
def history(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "projects/history.html", {"page": page_of(request, project_history(member.project))})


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
