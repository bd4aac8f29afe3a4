from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.imports import job, undo
from annotate.imports.models import Import
from annotate.imports.preview import preview
from annotate.jobs.api import JobSerializer
from annotate.models import Project, Role
from medlabel.formats import jsonl
from medlabel.formats.dates import ORDERS
from medlabel.formats.options import FORMATS, ReadOptions, pairs


class ImportOptionsSerializer(serializers.Serializer):
    format = serializers.CharField(default="", allow_blank=True, help_text=f"{', '.join(FORMATS)}; guessed if blank.")
    column = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Such as `text=Review`, or `date=` for none."
    )
    map = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Such as `ADR=SD`, or `PER=O` to leave a class out."
    )
    annotator = serializers.CharField(
        default="", allow_blank=True, max_length=150, help_text="For labels that name nobody."
    )
    dates = serializers.ChoiceField(ORDERS, required=False, help_text="How to read 01/02/2024.")
    by_model = serializers.BooleanField(default=False, help_text="Take the labels as a model's suggestions.")
    mask = serializers.BooleanField(default=None, allow_null=True, help_text="By default, as the project is set.")
    skip_bad_rows = serializers.BooleanField(default=False)


@extend_schema_field(OpenApiTypes.BINARY)
class _File(serializers.FileField):
    pass


class ImportFilesSerializer(ImportOptionsSerializer):
    files = serializers.ListField(child=_File(allow_empty_file=True), allow_empty=False)
    start = serializers.BooleanField(default=True, help_text="If false, the files wait for a preview and a start.")


class ImportSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="previewed, running, failed, cancelled, done or undone")
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Import
        fields = ["id", "name", "status", "job", "options", "report", "started_by", "created"]


class ImportPreviewSerializer(serializers.Serializer):
    posts = serializers.ListField(child=serializers.DictField(), help_text="The first few, as JSONL holds them.")
    rows = serializers.IntegerField(help_text="The good rows that were read.")
    whole = serializers.BooleanField(help_text="Whether the files were read to their end.")
    columns = serializers.ListField(child=serializers.CharField())
    chosen = serializers.DictField(child=serializers.CharField(), help_text="The column read for each field.")
    foreign = serializers.DictField(child=serializers.IntegerField(), help_text="Spans, by class that needs a map.")
    report = serializers.DictField()


def _options(project: Project, given: dict[str, Any]) -> ReadOptions:
    return ReadOptions(
        columns=pairs(given["column"], "text=Review"),
        classes=pairs(given["map"], "ADR=SD"),
        dates=given.get("dates", ""),
        mask=project.mask_identifiers if given["mask"] is None else given["mask"],
        **{name: given[name] for name in ("format", "annotator", "by_model", "skip_bad_rows")},
    )


class ImportView(ProjectView):
    role = Role.MANAGER
    serializer_class = ImportSerializer

    def find(self, pk: int) -> Import:
        return get_object_or_404(Import, project=self.project, pk=pk)


class Imports(ImportView, ListAPIView):
    """The project's imports, newest first."""

    parser_classes = [MultiPartParser]
    queryset = Import.objects.none()

    def get_queryset(self) -> QuerySet[Import]:
        return Import.objects.filter(project=self.project).select_related("job").order_by("-pk")

    @extend_schema(request=ImportFilesSerializer, responses={201: ImportSerializer, 202: ImportSerializer})
    def post(self, request: Request) -> Response:
        """Upload files and import them. Ask for the import until its status is no longer `running`."""
        given = validated(ImportFilesSerializer, request.data)
        options = _options(self.project, given)
        record = job.receive(self.member, given["files"])
        if given["start"]:
            job.start(self.member, record, options)
        return Response(ImportSerializer(record).data, status=202 if given["start"] else 201)


class ImportDetail(ImportView):
    def get(self, request: Request, pk: int) -> Response:
        """An import's progress and report."""
        return Response(ImportSerializer(self.find(pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Discard files that were not imported."""
        job.discard(self.find(pk))
        return Response(status=204)


class ImportPreview(ImportView):
    @extend_schema(request=ImportOptionsSerializer, responses=ImportPreviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Show how the start of waiting files reads under these options. Nothing is stored."""
        seen = preview(self.find(pk), _options(self.project, validated(ImportOptionsSerializer, request.data)))
        shown = {**vars(seen), "posts": list(map(jsonl.as_json, seen.posts)), "report": seen.report.as_json()}
        return Response(ImportPreviewSerializer(shown).data)


class ImportStart(ImportView):
    @extend_schema(request=ImportOptionsSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Import waiting files. If that fails they are kept for an hour, for a start with other options."""
        record = self.find(pk)
        options = _options(self.project, validated(ImportOptionsSerializer, request.data))
        job.start(self.member, record, options, retry=True)
        return Response(ImportSerializer(record).data, status=202)


class ImportUndo(ImportView):
    @extend_schema(request=None, responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Undo an import. 409 if someone has worked on its posts."""
        record = self.find(pk)
        undo.start_undo(self.member, record)
        return Response(ImportSerializer(record).data, status=202)
