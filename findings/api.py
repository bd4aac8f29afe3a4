from typing import Any

from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.jobs.api import JobSerializer
from annotate.models import Post, Role
from findings import serializers
from findings.correcting import correct, undo_correction
from findings.flags import serious_events, set_serious_events
from findings.opening import FILES, file_response, open_report
from findings.query import QuerySerializer
from findings.status import status, update_now


class _Findings(ProjectView):
    role = Role.CURATOR


def table_view(name: str, serializer: Any, description: str) -> Any:
    """Make the paged endpoint of one table."""

    class Table(_Findings):
        serializer_class = serializer

        @extend_schema(parameters=[QuerySerializer], responses=serializer(many=True), description=description)
        def get(self, request: Request) -> Response:
            report = open_report(self.project, request.query_params)
            rows: Any = report.evidence(self.member) if name == "sentences" else report.table(name)
            page: Any = self.paginate_queryset(rows)
            flagged = serializer in (serializers.FindingSerializer, serializers.SignalSerializer)
            return self.get_paginated_response(
                serializer(list(report.flagged(page)) if flagged else page, many=True).data
            )

    return Table.as_view()


class Update(_Findings):
    @extend_schema(parameters=[QuerySerializer], responses=serializers.FindingsStatusSerializer)
    def get(self, request: Request) -> Response:
        """How fresh the findings are, and how many posts are read by gold, by the model and by dictionaries."""
        state, posts = status(self.project), open_report(self.project, request.query_params).labelled_by
        found = state._asdict() | {"job": state.job and state.job.pk, "posts": posts}
        return Response(serializers.FindingsStatusSerializer(found).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Bring the findings up to date now."""
        return Response(JobSerializer(update_now(self.project, self.member.name)).data, status=202)


class HeatMap(_Findings):
    @extend_schema(parameters=[QuerySerializer], responses=serializers.HeatMapSerializer)
    def get(self, request: Request) -> Response:
        """Posts for the commonest side effects (rows) of the drugs with most posts (columns)."""
        return Response(open_report(self.project, request.query_params).heat_map()._asdict())


class File(_Findings):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, OpenApiParameter.PATH, enum=FILES), QuerySerializer],
        responses={(200, "text/csv"): OpenApiTypes.STR, (200, "image/svg+xml"): OpenApiTypes.STR},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """A table or the case listing as CSV, or a chart as SVG."""
        return file_response(request._request, self.member, name)


class Correction(_Findings):
    @extend_schema(request=serializers.StatementCorrectionSerializer, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Correct the kind, the drug or the concept of what a post says at those offsets."""
        post = get_object_or_404(Post, project=self.project, pk=pk)
        correct(self.member, post, **validated(serializers.StatementCorrectionSerializer, request.data))
        return Response(status=204)

    @extend_schema(parameters=[serializers.PlaceSerializer], responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Undo a correction."""
        post = get_object_or_404(Post, project=self.project, pk=pk)
        undo_correction(self.member, post, **validated(serializers.PlaceSerializer, request.query_params))
        return Response(status=204)


class SeriousEvents(_Findings):
    serializer_class = serializers.SeriousEventsSerializer

    def get(self, request: Request) -> Response:
        """The names and codes that count as serious."""
        return Response({"events": serious_events(self.project)})

    def put(self, request: Request) -> Response:
        """Replace the list."""
        set_serious_events(self.project, validated(self.serializer_class, request.data)["events"])
        return self.get(request)
