from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.models import Member, Role
from annotate.pagination import page_of
from training.registry.files import model_download
from training.registry.store import choose_model, models_of


@project_page(Role.CURATOR)
def models(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "registry/models.html", {"page": page_of(request, models_of(member.project))})


@project_page(Role.CURATOR)
def model(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = get_object_or_404(models_of(member.project).defer(None).select_related("file"), pk=pk)
    return render(request, "registry/model.html", {"model": found, "report": found.report})


@project_page(Role.CURATOR)
def download(request: HttpRequest, member: Member, pk: int) -> StreamingHttpResponse:
    return model_download(get_object_or_404(models_of(member.project), pk=pk))


@project_page(Role.MANAGER)
@require_POST
def choose(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = get_object_or_404(models_of(member.project), pk=pk)
    choose_model(found, pinned="release" not in request.POST)
    until = "until you release it or a run's model takes over" if found.pinned else "until a newer model takes over"
    messages.success(request, f"Model {found.number} is in use {until}.")
    return redirect("model", member.project.slug, pk)
