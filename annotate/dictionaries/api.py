"""The dictionaries' endpoints."""

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.dictionaries.hooks import IMPORT
from annotate.dictionaries.importing import start_import, start_undo
from annotate.dictionaries.search import Listing, spelt, summaries
from annotate.dictionaries.store import DICTIONARIES, add_terms, move_terms, remove_terms
from annotate.dictionaries.views import dictionary_download
from annotate.jobs.api import JobSerializer
from annotate.models import Job, Role
from medlabel.formats.lexicons.lists import parse_dictionary

MAX_TERMS_A_CALL = 10_000


class DictionaryField(serializers.CharField):
    def __init__(self, **options: bool) -> None:
        super().__init__(help_text=f"One of {', '.join(DICTIONARIES)}.", **options)  # type: ignore[arg-type]

    def to_internal_value(self, data: str) -> str:
        return parse_dictionary(super().to_internal_value(data))


class DictionarySerializer(serializers.Serializer):
    label = DictionaryField()  # type: ignore[assignment]
    name = serializers.CharField()
    terms = serializers.IntegerField()


class DictionaryTermSerializer(serializers.Serializer):
    term = serializers.CharField()
    label = DictionaryField()  # type: ignore[assignment]
    source = serializers.CharField(help_text="“starter”, or the file or person that added it.")  # type: ignore[assignment]


class DictionaryQuery(serializers.Serializer):
    q = serializers.CharField(default="", allow_blank=True, help_text="Only the terms that contain this.")


class DictionaryTermsQuery(DictionaryQuery):
    label = DictionaryField()  # type: ignore[assignment]
    removed = serializers.BooleanField(default=False, help_text="The starter terms that were removed, instead.")


class DictionaryChangeSerializer(serializers.Serializer):
    action = serializers.ChoiceField(["add", "remove", "move"], default="add")
    label = DictionaryField()  # type: ignore[assignment]
    terms = serializers.ListField(child=serializers.CharField(), allow_empty=False, max_length=MAX_TERMS_A_CALL)
    to = DictionaryField(required=False)

    def validate(self, data: dict) -> dict:
        if data["action"] == "move" and "to" not in data:
            raise serializers.ValidationError({"to": "Say which dictionary the terms move to."})
        return data


class DictionaryChangedSerializer(serializers.Serializer):
    changed = serializers.ListField(child=serializers.CharField())


class DictionaryChoice(serializers.Serializer):
    label = DictionaryField(required=False, allow_blank=True)  # type: ignore[assignment]


class DictionaryUploadSerializer(DictionaryChoice):
    files = serializers.ListField(child=serializers.FileField(), allow_empty=False)


class DictionaryList(ProjectView):
    pagination_class = None

    @extend_schema(parameters=[DictionaryQuery], responses=DictionarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each dictionary with its number of terms."""
        found = summaries(self.project, validated(DictionaryQuery, request.query_params)["q"])
        return Response(DictionarySerializer(found, many=True).data)


class Terms(ProjectView):
    write_role = Role.CURATOR

    @extend_schema(parameters=[DictionaryTermsQuery], responses=DictionaryTermSerializer(many=True))
    def get(self, request: Request) -> Response:
        """One dictionary's terms: the project's own, then the starter's."""
        asked = validated(DictionaryTermsQuery, request.query_params)
        listing = Listing(self.project, asked["label"], asked["q"], asked["removed"])
        page = self.paginate_queryset(listing)  # type: ignore[arg-type]
        return self.get_paginated_response(DictionaryTermSerializer(page, many=True).data)

    @extend_schema(request=DictionaryChangeSerializer, responses=DictionaryChangedSerializer)
    def post(self, request: Request) -> Response:
        """Add, remove or move terms. The answer lists those for which something changed."""
        asked = validated(DictionaryChangeSerializer, request.data)
        label, terms = asked["label"], asked["terms"]
        if asked["action"] == "remove":
            changed = remove_terms(self.project, label, terms)
        elif asked["action"] == "move":
            changed = move_terms(self.project, label, terms, asked["to"], self.member.name)
        else:
            changed = add_terms(self.project, label, terms, self.member.name)
        return Response({"changed": [spelt(text) for text in changed]})


class Imports(ProjectView, ListAPIView):
    """The imports of terms, newest first."""

    role = Role.CURATOR
    parser_classes = [MultiPartParser]
    serializer_class = JobSerializer
    queryset = Job.objects.order_by("-pk")

    def get_queryset(self) -> QuerySet[Job]:
        return super().get_queryset().filter(project=self.project, kind=IMPORT.name)

    @extend_schema(request=DictionaryUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import lists of terms, SIDER, MPQA, RxNorm or the UMLS. `label` is the class of terms that have none."""
        asked = validated(DictionaryUploadSerializer, request.data)
        return Response(JobSerializer(start_import(self.member, asked["files"], asked.get("label", ""))).data, 202)


class Undo(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Remove the terms that an import added."""
        return Response(JobSerializer(start_undo(self.member, pk)).data, 202)


class Export(ProjectView):
    role = Role.CURATOR

    @extend_schema(parameters=[DictionaryChoice], responses={(200, "text/csv"): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """One dictionary, or all of them, as CSV."""
        return dictionary_download(self.project, validated(DictionaryChoice, request.query_params).get("label", ""))
