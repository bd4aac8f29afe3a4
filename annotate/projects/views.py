from typing import Any

from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotate.access import projects_of
from annotate.projects.settings import create_project, may_create


@login_required
def projects(request: Any) -> HttpResponse:
    if request.method == "POST":
        return redirect("project", create_project(request.user, request.POST.get("name", "").strip()).slug)
    context = {"projects": projects_of(request.user), "may_create": may_create(request.user)}
    return render(request, "projects/list.html", context)
