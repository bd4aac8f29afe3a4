"""The endpoints that import terms and vocabularies. They answer with the import's job."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.dictionaries.api import DictionaryChoice
from annotate.dictionaries.store import dictionary_of
from annotate.imports.api import UndoPlanSerializer, UndoSerializer, UploadField
from annotate.imports.kinds import IMPORTS
from annotate.imports.pipeline import Kind, imports_of, plan_undo, receive, start, start_undo
from annotate.imports.vocabularies import remove_source, vocabulary_sources
from annotate.jobs.api import JobSerializer
from annotate.models import Import, Job, Role


class VocabularyFilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=UploadField(), allow_empty=False)


class DictionaryUploadSerializer(DictionaryChoice, VocabularyFilesSerializer):
    pass


class VocabularySerializer(serializers.Serializer):
    name = serializers.CharField(help_text="Blank for concepts that came on imported spans or outlived their import.")
    concepts = serializers.IntegerField()
    synonyms = serializers.IntegerField()


class _Imports(ProjectView, ListAPIView):
    role = Role.CURATOR
    kind: str
    serializer_class = JobSerializer
    queryset = Job.objects.order_by("-pk")

    def get_queryset(self) -> QuerySet[Job]:
        return super().get_queryset().filter(project=self.project, kind=IMPORTS[self.kind].name)


class TermImports(_Imports):
    """The imports of terms, newest first."""

    kind = Kind.TERMS
    parser_classes = [MultiPartParser]

    @extend_schema(request=DictionaryUploadSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import lists of terms, SIDER, MPQA, RxNorm or the UMLS. `label` is the class of terms that have none."""
        asked = validated(DictionaryUploadSerializer, request.data)
        options = {"label": asked.get("label", "") and dictionary_of(self.project, asked["label"])}
        record = start(self.member, receive(self.member, self.kind, asked["files"], options))
        return Response(JobSerializer(record.job).data, 202)


class VocabularyImports(_Imports):
    """The imports of vocabularies, newest first."""

    kind = Kind.VOCABULARY


class Undo(ProjectView):
    role = Role.CURATOR
    kind = ""

    def find(self, job_id: int) -> Import:
        return get_object_or_404(imports_of(self.project, self.kind), job=job_id)

    @extend_schema(responses=UndoPlanSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """What undoing the import would remove, and what would stay."""
        return Response(UndoPlanSerializer(plan_undo(self.find(pk))).data)

    @extend_schema(request=UndoSerializer, responses={202: JobSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Remove what only this import holds."""
        job = start_undo(self.member, self.find(pk), validated(UndoSerializer, request.data)["version"])
        return Response(JobSerializer(job).data, 202)


class Vocabularies(ProjectView):
    role = Role.CURATOR
    pagination_class = None
    parser_classes = [MultiPartParser]

    @extend_schema(responses=VocabularySerializer(many=True))
    def get(self, request: Request) -> Response:
        """What the project's concepts came from. Until one with a name is here, the starter vocabulary is used."""
        return Response(VocabularySerializer(vocabulary_sources(self.project), many=True).data)

    @extend_schema(request=VocabularyFilesSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Import MedDRA, SIDER, the UMLS or a table of concepts."""
        files = validated(VocabularyFilesSerializer, request.data)["files"]
        record = start(self.member, receive(self.member, Kind.VOCABULARY, files, {}))
        return Response(JobSerializer(record.job).data, status=202)

    @extend_schema(parameters=[OpenApiParameter("name", str, required=True)], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Remove one vocabulary, whichever imports brought it."""
        remove_source(self.project, request.query_params.get("name", ""))
        return Response(status=204)
