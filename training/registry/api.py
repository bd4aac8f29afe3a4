"""Models and readers have the same endpoints."""

from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Role
from training.registry.files import model_download
from training.registry.models import AnyTrained, TrainedModel, TrainedReader
from training.registry.store import choose, trained_of

_FIELDS = ["id", "number", "name", "created", "automatic", "labelled", "f1", "verdict", "current", "pinned"]


class ModelSerializer(serializers.ModelSerializer):
    name = serializers.CharField(read_only=True)

    class Meta:
        model = TrainedModel
        ref_name = "TrainedModel"
        fields = [*_FIELDS, "method", "tagger", "filter"]


class ModelDetailSerializer(ModelSerializer):
    class Meta(ModelSerializer.Meta):
        ref_name = "TrainedModelDetail"
        fields = [*ModelSerializer.Meta.fields, "report"]


class ReaderSerializer(serializers.ModelSerializer):
    name = serializers.CharField(read_only=True)

    class Meta:
        model = TrainedReader
        ref_name = "TrainedReader"
        fields = [*_FIELDS, "kind"]


class ReaderDetailSerializer(ReaderSerializer):
    class Meta(ReaderSerializer.Meta):
        ref_name = "TrainedReaderDetail"
        fields = [*ReaderSerializer.Meta.fields, "report"]


class ModelChoiceSerializer(serializers.Serializer):
    pinned = serializers.BooleanField(
        default=True,
        help_text="Whether live retraining must leave it in place. False on a pinned one lets newer ones take over.",
    )


class _ModelView(ProjectView):
    role = Role.CURATOR
    table: ClassVar[type[AnyTrained]] = TrainedModel
    queryset: QuerySet[Any] = TrainedModel.objects.none()

    def get_queryset(self) -> QuerySet[Any]:
        return trained_of(self.project, self.table)

    def find(self, pk: int) -> AnyTrained:
        return get_object_or_404(self.get_queryset(), pk=pk)


class Models(_ModelView, ListAPIView):
    """The project's models, newest first."""

    serializer_class: type = ModelSerializer


class ModelDetail(_ModelView):
    """A model's scores, commonest mistakes, strongest features and what it was trained on."""

    serializer_class: type = ModelDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.serializer_class(self.find(pk)).data)


class ModelDownload(_ModelView):
    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """One file, which `medlabel tag` and the library can use with no project."""
        return model_download(self.find(pk))


class ModelChoice(_ModelView):
    role = Role.MANAGER
    serializer_class: type = ModelSerializer

    @extend_schema(request=ModelChoiceSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Put this one in use."""
        choose(found := self.find(pk), **validated(ModelChoiceSerializer, request.data))
        return Response(self.serializer_class(found).data)


class Readers(Models):
    """The project's statement readers, newest first. While none is `current`, the starter reads."""

    table, serializer_class = TrainedReader, ReaderSerializer


class ReaderDetail(ModelDetail):
    """A reader's scores on the held-out posts, and what it was trained on."""

    table, serializer_class = TrainedReader, ReaderDetailSerializer


class ReaderDownload(ModelDownload):
    table = TrainedReader


class ReaderChoice(ModelChoice):
    table, serializer_class = TrainedReader, ReaderSerializer
