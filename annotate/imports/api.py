"""The endpoints that import posts."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.imports import pipeline
from annotate.imports.pipeline import Kind, imports_of
from annotate.imports.posts.columns import drop_columns, stored_columns
from annotate.imports.preview import Preview, add_planned_classes, planned_classes, preview
from annotate.jobs.api import JobSerializer
from annotate.models import Import, Project, Role
from medlabel.formats import jsonl
from medlabel.formats.dates import ORDERS
from medlabel.formats.options import FORMATS, ReadOptions, pairs


class ImportOptionsSerializer(serializers.Serializer):
    format = serializers.CharField(default="", allow_blank=True, help_text=f"{', '.join(FORMATS)}; guessed if blank.")
    encoding = serializers.CharField(default="", allow_blank=True, help_text="Such as `cp1252`; guessed if blank.")
    sheet = serializers.CharField(default="", allow_blank=True, help_text="Its name, or its number from 1.")
    header_row = serializers.IntegerField(default=0, min_value=0, max_value=10**9, help_text="From 1; guessed if 0.")
    column = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Such as `text=Review`, `text=title+body`, or `date=` for none.",
    )
    keep = serializers.ListField(child=serializers.CharField(), default=list, help_text="Other columns to store.")
    map = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="Such as `ADR=SD` or `Causes=side_effect`. `PER=O` leaves a class out, and `Withdrawal=+` adds it.",
    )
    annotator = serializers.CharField(
        default="", allow_blank=True, max_length=150, help_text="For labels that name nobody."
    )
    dates = serializers.ChoiceField(ORDERS, required=False, help_text="How to read 01/02/2024.")
    by_model = serializers.BooleanField(default=False, help_text="Take the labels as a model's suggestions.")
    mask = serializers.BooleanField(default=None, allow_null=True, help_text="By default, as the project is set.")
    skip_bad_rows = serializers.BooleanField(default=False)


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    pass


class ImportFilesSerializer(ImportOptionsSerializer):
    files = serializers.ListField(child=UploadField(allow_empty_file=True), allow_empty=False)
    start = serializers.BooleanField(default=True, help_text="If false, the files wait for a preview and a start.")


class ImportSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text="previewed, running, failed, cancelled, done or undone")
    job = JobSerializer(source="latest_job", allow_null=True)

    class Meta:
        model = Import
        fields = ["id", "name", "status", "job", "options", "report", "started_by", "created"]


class ImportPreviewSerializer(serializers.Serializer):
    posts = serializers.SerializerMethodField(help_text="The first few, as JSONL holds them.")
    rows = serializers.IntegerField(source="report.rows", help_text="The good rows that were read.")
    whole = serializers.BooleanField(source="report.whole", help_text="Whether the files were read to their end.")
    columns = serializers.ListField(child=serializers.CharField())
    chosen = serializers.DictField(child=serializers.CharField(), help_text="The column read for each field.")
    foreign = serializers.DictField(
        source="report.foreign_classes", child=serializers.IntegerField(), help_text="Spans, by class that needs a map."
    )
    report = serializers.DictField(source="report.as_json", help_text="What becomes of each row and column.")

    def get_posts(self, seen: Preview) -> list[dict[str, Any]]:
        return [jsonl.as_json(post) for post in seen.posts]


class UndoPlanSerializer(serializers.Serializer):
    goes = serializers.DictField(child=serializers.IntegerField(), help_text="What would be removed.")
    stays = serializers.DictField(child=serializers.IntegerField(), help_text="What something else still holds.")
    version = serializers.CharField()


class UndoSerializer(serializers.Serializer):
    version = serializers.CharField(default="", allow_blank=True, help_text="Of the plan that you saw. 409 if stale.")


class StoredColumnSerializer(serializers.Serializer):
    name = serializers.CharField()
    posts = serializers.IntegerField()


def _options(project: Project, given: dict[str, Any]) -> ReadOptions:
    plain = ("format", "encoding", "sheet", "header_row", "keep", "annotator", "by_model", "skip_bad_rows")
    options = ReadOptions(
        columns=pairs(given["column"], "text=Review"),
        classes=pairs(given["map"], "ADR=SD"),
        dates=given.get("dates", ""),
        mask=project.mask_identifiers if given["mask"] is None else given["mask"],
        **{name: given[name] for name in plain},
    )
    planned_classes(project, options)  # which refuses a bad map
    return options


class ImportView(ProjectView):
    role = Role.MANAGER
    serializer_class = ImportSerializer

    def find(self, pk: int) -> Import:
        return get_object_or_404(imports_of(self.project, Kind.POSTS), pk=pk)

    @transaction.atomic
    def start(self, record: Import, options: ReadOptions, retry: bool) -> None:
        pipeline.start(self.member, record, asdict(add_planned_classes(self.project, options, self.member.name)), retry)


class Imports(ImportView, ListAPIView):
    """The project's imports, newest first."""

    parser_classes = [MultiPartParser]
    queryset = Import.objects.none()

    def get_queryset(self) -> QuerySet[Import]:
        return imports_of(self.project, Kind.POSTS)

    @extend_schema(request=ImportFilesSerializer, responses={201: ImportSerializer, 202: ImportSerializer})
    def post(self, request: Request) -> Response:
        """Upload files and import them. Ask for the import until its status is no longer `running`."""
        given = validated(ImportFilesSerializer, request.data)
        options = _options(self.project, given)
        record = pipeline.receive(self.member, Kind.POSTS, given["files"], asdict(options))
        if given["start"]:
            self.start(record, options, retry=False)
        return Response(ImportSerializer(record).data, status=202 if given["start"] else 201)


class ImportDetail(ImportView):
    def get(self, request: Request, pk: int) -> Response:
        """An import's progress and report."""
        return Response(ImportSerializer(self.find(pk)).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Discard files that were not imported."""
        pipeline.discard(self.find(pk))
        return Response(status=204)


class ImportPreview(ImportView):
    @extend_schema(request=ImportOptionsSerializer, responses=ImportPreviewSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Show how the start of waiting files reads under these options. Nothing is stored."""
        seen = preview(self.find(pk), _options(self.project, validated(ImportOptionsSerializer, request.data)))
        return Response(ImportPreviewSerializer(seen).data)


class ImportStart(ImportView):
    @extend_schema(request=ImportOptionsSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Import waiting files. If that fails they are kept for an hour, for a start with other options."""
        record = self.find(pk)
        options = _options(self.project, validated(ImportOptionsSerializer, request.data))
        self.start(record, options, retry=True)
        return Response(ImportSerializer(record).data, status=202)


class ImportUndo(ImportView):
    @extend_schema(responses=UndoPlanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What undoing the import would remove, and what would stay."""
        return Response(UndoPlanSerializer(pipeline.plan_undo(self.find(pk))).data)

    @extend_schema(request=UndoSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Remove what only this import holds. Without a `version`, 409 if someone has worked on its posts."""
        record = self.find(pk)
        pipeline.start_undo(self.member, record, validated(UndoSerializer, request.data)["version"])
        return Response(ImportSerializer(record).data, status=202)


class Columns(ProjectView):
    role = Role.MANAGER
    pagination_class = None

    @extend_schema(responses=StoredColumnSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The other columns that are stored with the posts."""
        return Response([{"name": name, "posts": count} for name, count in stored_columns(self.project).items()])

    @extend_schema(parameters=[OpenApiParameter("name", str, required=True, many=True)], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Erase columns from every post, for good."""
        drop_columns(self.project, request.query_params.getlist("name"), self.member.name)
        return Response(status=204)
