from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from annotate.api import ProjectView, validated
from annotate.downloads import download
from annotate.exports.export import GOLD, LABEL_SETS, export
from annotate.models import Role
from medlabel.formats.writers import WRITERS


class ExportSerializer(serializers.Serializer):
    format = serializers.ChoiceField(
        [(name, f"{writer.title}. It cannot hold {writer.lacks}.") for name, writer in WRITERS.items()], default="csv"
    )
    labels = serializers.ChoiceField(list(LABEL_SETS.items()), default=GOLD)


class ExportFile(ProjectView):
    role = Role.CURATOR

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # `format` names the file's, not a renderer

    @extend_schema(
        parameters=[ExportSerializer],
        responses={(200, writer.media_type.partition(";")[0]): OpenApiTypes.BINARY for writer in WRITERS.values()},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        """Download the project's posts and labels. Posts that you may yet label blind come without labels."""
        given = validated(ExportSerializer, request.query_params)
        file = export(self.project, given["format"], given["labels"], self.member)
        return download(file.chunks, file.name, file.media_type)
