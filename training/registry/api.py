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
from training.registry.models import TrainedModel
from training.registry.serializers import ModelDetailSerializer, ModelSerializer
from training.registry.store import choose_model, models_of


class Models(ProjectView, ListAPIView):
    """The project's models, newest first."""

    role = Role.CURATOR
    serializer_class = ModelSerializer
    queryset = TrainedModel.objects.none()

    def get_queryset(self) -> QuerySet[TrainedModel]:
        return models_of(self.project)


class ModelDetail(ProjectView):
    role = Role.CURATOR
    serializer_class = ModelDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A model's scores, commonest mistakes, strongest features and what it was trained on."""
        return Response(ModelDetailSerializer(get_object_or_404(models_of(self.project), pk=pk)).data)


class ModelDownload(ProjectView):
    role = Role.CURATOR

    @extend_schema(responses={(200, "application/zip"): bytes})
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The model as one file, which `medlabel tag` can use with no project."""
        return model_download(get_object_or_404(models_of(self.project), pk=pk))


class ModelChoiceSerializer(serializers.Serializer):
    pinned = serializers.BooleanField(default=True, help_text="Whether live retraining must leave it in place.")


class ModelChoice(ProjectView):
    role = Role.MANAGER

    @extend_schema(request=ModelChoiceSerializer, responses=ModelSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Make this the current model."""
        model = get_object_or_404(models_of(self.project), pk=pk)
        choose_model(model, **validated(ModelChoiceSerializer, request.data))
        return Response(ModelSerializer(model).data)
