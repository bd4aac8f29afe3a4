"""The pages that import posts: upload, preview, report, undo, and the stored columns."""

from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.imports import pipeline
from annotate.imports.forms import OptionsForm, options_from
from annotate.imports.pipeline import Kind, imports_of
from annotate.imports.posts.columns import drop_columns, stored_columns
from annotate.imports.posts.report import figures
from annotate.imports.preview import Preview, add_planned_classes, preview
from annotate.models import Import, Member, Role
from annotate.pagination import page_of
from medlabel.formats import limits
from medlabel.formats.class_map import likely_class, likely_kind
from medlabel.formats.options import ReadOptions


def _find(member: Member, pk: int) -> Import:
    return get_object_or_404(imports_of(member.project, Kind.POSTS), pk=pk)


@project_page(Role.MANAGER)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        options = asdict(ReadOptions(mask=member.project.mask_identifiers))
        record = pipeline.receive(member, Kind.POSTS, request.FILES.getlist("files"), options)
        return redirect("import", member.project.slug, record.pk)
    context = {
        "page": page_of(request, imports_of(member.project, Kind.POSTS), 20),
        "max_bytes": limits.MAX_FILE_BYTES,
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "imports/imports.html", context)


@project_page(Role.MANAGER)
def one_import(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    record = _find(member, pk)
    if request.method == "POST" and "start" in request.POST:
        with transaction.atomic():
            options = add_planned_classes(member.project, options_from(request.POST), member.name)
            pipeline.start(member, record, asdict(options), retry=True)
        return redirect("import", member.project.slug, record.pk)
    if record.status in ("previewed", "failed") and pipeline.has_files(record):
        return _preview(request, record)
    context = {"record": record, "figures": record.report and figures(record.report)}
    return render(request, "imports/import.html", context)


def _preview(request: HttpRequest, record: Import) -> HttpResponse:
    changed = request.method == "POST"
    options = options_from(request.POST) if changed else ReadOptions(**record.options)
    seen = preview(record, options)
    foreign = _foreign(record, seen, options)
    likely = {name: likely_class(name) for name in foreign["foreign_classes"] if likely_class(name)}
    likely |= {name: likely_kind(name) for name in foreign["foreign_kinds"] if likely_kind(name)}
    if not changed and not likely.keys() <= options.classes.keys():
        options = replace(options, classes=likely | options.classes)
        seen = preview(record, options)
    failed = record.status == "failed" and not changed
    context = {
        "record": record,
        "seen": seen,
        "report": (failed and record.report) or seen.report.as_json(),
        "failed": failed,
        "form": OptionsForm(record.project, options, seen, foreign),
    }
    return render(request, "imports/preview.html", context)


def _foreign(record: Import, seen: Preview, options: ReadOptions) -> dict[str, Any]:
    """Return the classes and kinds that need a map. An attempt that failed has read further than the preview does."""
    report, earlier = seen.report.as_json(), record.report or {}
    foreign = {key: report[key] | earlier.get(key, {}) for key in ("foreign_classes", "foreign_kinds")}
    foreign["foreign_classes"] |= {name: count for name, count in report["classes"].items() if name in options.classes}
    foreign["foreign_classes"] = dict(sorted(foreign["foreign_classes"].items()))
    return foreign


@project_page(Role.MANAGER)
@require_POST
def discard(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    pipeline.discard(_find(member, pk))
    return redirect("imports", member.project.slug)


@project_page(Role.MANAGER)
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return undo_page(request, member, _find(member, pk), reverse("import", args=[member.project.slug, pk]))


def undo_page(request: HttpRequest, member: Member, record: Import, back: str) -> HttpResponse:
    """Say what undoing an import of any kind would remove, and do it once that is confirmed."""
    if request.method == "POST":
        pipeline.start_undo(member, record, request.POST.get("version", ""))
    if record.status != "done":
        return redirect(back)
    return render(request, "imports/undo.html", {"record": record, "plan": pipeline.plan_undo(record), "back": back})


@project_page(Role.MANAGER)
def columns(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        dropped = drop_columns(member.project, request.POST.getlist("column"), member.name)
        messages.success(request, f"Dropped {', '.join(dropped)} from every post.")
        return redirect("stored-columns", member.project.slug)
    return render(request, "imports/columns.html", {"columns": stored_columns(member.project).items()})
