"""Models and readers have the same pages. urls.py gives each view its table."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.models import Member, Role
from annotate.pagination import page_of
from training.registry import store
from training.registry.files import model_download
from training.registry.models import FEW_HELD_OUT, AnyTrained, TrainedModel

TrainedTable = type[AnyTrained]


@project_page(Role.CURATOR)
def listing(request: HttpRequest, member: Member, table: TrainedTable = TrainedModel) -> HttpResponse:
    page = page_of(request, store.trained_of(member.project, table))
    return render(request, "registry/list.html", {"page": page, "noun": table.noun})


@project_page(Role.CURATOR)
def detail(request: HttpRequest, member: Member, pk: int, table: TrainedTable = TrainedModel) -> HttpResponse:
    found = get_object_or_404(store.trained_of(member.project, table).defer(None), pk=pk)
    context = {"model": found, "report": found.report, "few": FEW_HELD_OUT}
    if table is TrainedModel:
        context["reader"] = store.current_reader(member.project)
    return render(request, f"registry/{table.noun}.html", context)


@project_page(Role.CURATOR)
def download(
    request: HttpRequest, member: Member, pk: int, table: TrainedTable = TrainedModel
) -> StreamingHttpResponse:
    return model_download(get_object_or_404(store.trained_of(member.project, table), pk=pk))


@project_page(Role.MANAGER)
@require_POST
def choose(request: HttpRequest, member: Member, pk: int, table: TrainedTable = TrainedModel) -> HttpResponse:
    own = store.trained_of(member.project, table)
    found = get_object_or_404(own, pk=pk)
    if "release" in request.POST:
        store.release(found)
    else:
        store.choose(found)
    found = own.filter(current=True).first() or found
    until = "until you release it or a run replaces it" if found.pinned else "until a newer one takes over"
    messages.success(request, f"{found.name.capitalize()} is in use {until}.")
    return redirect(table.noun, member.project.slug, found.pk)
