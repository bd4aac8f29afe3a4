"""The page of a project's classes, and the stylesheet with their colours."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.models import Member, Role
from annotate.projects.classes import COLOURS, MAX_CLASSES, add_class, change_class, delete_class, listed_classes
from annotate.projects.forms import ClassForm
from medlabel.errors import UserError


@project_page(Role.MANAGER)
def classes(request: HttpRequest, member: Member) -> HttpResponse:
    """List the classes, and add one or with `?edit=CODE` change one."""
    project = member.project
    edited = next((own for own in project.own_classes if own["code"] == request.GET.get("edit")), None)
    form = ClassForm(
        request.POST or None, initial=edited or {"colour": COLOURS[len(project.own_classes) % len(COLOURS)]}
    )
    form.fields["code"].disabled = bool(edited)
    if form.is_valid():
        try:
            if edited:
                change_class(project, edited["code"], **form.changes)
            else:
                add_class(project, **form.cleaned_data)
        except UserError as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, "The class is saved.")
            return redirect("classes", project.slug)
    context = {"classes": listed_classes(project), "form": form, "edited": edited, "most": MAX_CLASSES}
    return render(request, "projects/classes.html", context)


@project_page(Role.MANAGER)
@require_POST
def change(request: HttpRequest, member: Member) -> HttpResponse:
    code, action = request.POST.get("code", ""), request.POST.get("action")
    if action == "delete":
        delete_class(member.project, code)
        messages.success(request, f"{code} is deleted.")
    else:
        change_class(member.project, code, active=action == "on")
        messages.success(request, f"{code} is switched {'on' if action == 'on' else 'off, and keeps its labels'}.")
    return redirect("classes", member.project.slug)


@project_page()
def stylesheet(request: HttpRequest, member: Member) -> HttpResponse:
    """Only a colour's hue is used, so that every class is readable in light and dark."""
    return render(request, "projects/classes.css", content_type="text/css")
