"""The pages: upload, preview, and what came of an import."""

from dataclasses import replace

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.imports import job
from annotate.imports.forms import OptionsForm, options_from
from annotate.imports.models import Import
from annotate.imports.preview import preview
from annotate.imports.report import figures
from annotate.imports.undo import obstacle, start_undo
from annotate.models import Member, Role
from annotate.pagination import page_of
from medlabel.formats import limits
from medlabel.formats.class_map import likely_class
from medlabel.formats.options import ReadOptions


@project_page(Role.MANAGER)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        record = job.receive(member, request.FILES.getlist("files"))
        return redirect("import", member.project.slug, record.pk)
    earlier = Import.objects.filter(project=member.project).select_related("job").defer("concepts").order_by("-pk")
    context = {
        "page": page_of(request, earlier, 20),
        "max_bytes": limits.MAX_FILE_BYTES,
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "imports/imports.html", context)


@project_page(Role.MANAGER)
def one_import(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    record = get_object_or_404(Import, project=member.project, pk=pk)
    if request.method == "POST" and "start" in request.POST:
        job.start(member, record, options_from(request.POST), retry=True)
        return redirect("import", member.project.slug, record.pk)
    if record.status in ("previewed", "failed") and job.has_files(record):
        return _preview(request, record)
    context = {
        "record": record,
        "figures": record.report and figures(record.report),
        "obstacle": obstacle(record),
    }
    return render(request, "imports/import.html", context)


def _preview(request: HttpRequest, record: Import) -> HttpResponse:
    options = options_from(request.POST) if request.method == "POST" else ReadOptions(**record.options)
    seen = preview(record, options)
    # An attempt that failed has read further than the preview does.
    foreign = seen.foreign | (record.report or {}).get("foreign_classes", {})
    likely = {name: label for name in foreign if (label := likely_class(name))}
    if request.method != "POST" and not likely.keys() <= options.classes.keys():
        options = replace(options, classes=likely | options.classes)
        seen = preview(record, options)
    failed = record.report if request.method != "POST" else None
    context = {
        "record": record,
        "seen": seen,
        "report": failed or seen.report.as_json(),
        "failed": record.status == "failed" and request.method != "POST",
        "form": OptionsForm(options, seen, foreign),
    }
    return render(request, "imports/preview.html", context)


@project_page(Role.MANAGER)
@require_POST
def discard(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job.discard(get_object_or_404(Import, project=member.project, pk=pk))
    return redirect("imports", member.project.slug)


@project_page(Role.MANAGER)
@require_POST
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    start_undo(member, get_object_or_404(Import, project=member.project, pk=pk))
    return redirect("import", member.project.slug, pk)
