from dataclasses import asdict
from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.jobs.api import JobSerializer
from annotate.models import Role
from findings.audits.results import Estimator
from findings.audits.summary import audited
from findings.counts.changes import changes, dismiss_changes
from findings.counts.evidence import Evidence
from findings.counts.query import BY_WHO, QuerySerializer
from findings.mentions.editions import status, update_now
from findings.mentions.serious import latest_list, serious_events, set_serious_events
from findings.pages import serializers
from findings.pages.downloads import FILES, file_response
from findings.pages.opening import open_findings, with_status


class _Findings(ProjectView):
    role = Role.CURATOR


def table_view(name: str, serializer: Any, description: str) -> Any:
    """Make the paged endpoint of one table."""

    class Table(_Findings):
        serializer_class = serializer

        @extend_schema(parameters=[QuerySerializer], responses=serializer(many=True), description=description)
        def get(self, request: Request) -> Response:
            findings: Any = open_findings(self.project, request.query_params)
            page = audited(Estimator(findings), name, self.paginate_queryset(findings.table(name)) or ())
            return self.get_paginated_response(serializer(list(with_status(page)), many=True).data)

    return Table.as_view()


class Sentences(_Findings):
    serializer_class = serializers.EvidenceSerializer

    @extend_schema(parameters=[QuerySerializer], responses=serializers.EvidenceSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The posts behind a number, less those being labelled blind."""
        evidence: Any = Evidence(self.member, open_findings(self.project, request.query_params))
        return self.get_paginated_response(self.serializer_class(self.paginate_queryset(evidence), many=True).data)


class Update(_Findings):
    @extend_schema(parameters=[QuerySerializer], responses=serializers.FindingsStatusSerializer)
    def get(self, request: Request) -> Response:
        """How fresh the findings are, which reader they use, and how much of them people have confirmed."""
        findings, state = open_findings(self.project, request.query_params), status(self.project)
        found = vars(state) | {"job": state.job and state.job.pk, "splits": [BY_WHO, *findings.filters.columns]}
        found |= {"posts": findings.labelled_by(), "statements": findings.statements()}
        return Response(serializers.FindingsStatusSerializer(found).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Bring the findings up to date now, with the newest reader."""
        return Response(JobSerializer(update_now(self.project, self.member.name)).data, status=202)


class Changes(_Findings):
    @extend_schema(responses=serializers.ChangesSerializer)
    def get(self, request: Request) -> Response:
        """The counts that the last reader moved by much, and the serious reports that a reader dropped."""
        open_findings(self.project, {})
        return Response(serializers.ChangesSerializer(changes(self.project, self.member)).data)

    @extend_schema(parameters=[serializers.LastChangeSerializer], responses={204: None})
    def delete(self, request: Request) -> Response:
        """Dismiss those that you have seen."""
        dismiss_changes(self.project, **validated(serializers.LastChangeSerializer, request.query_params))
        return Response(status=204)


class HeatMap(_Findings):
    @extend_schema(parameters=[QuerySerializer], responses=serializers.HeatMapSerializer)
    def get(self, request: Request) -> Response:
        """Posts for the commonest side effects (rows) of the drugs with most posts (columns)."""
        return Response(asdict(open_findings(self.project, request.query_params).heat_map()))


class File(_Findings):
    @extend_schema(
        parameters=[OpenApiParameter("name", str, OpenApiParameter.PATH, enum=FILES), QuerySerializer],
        responses={(200, "text/csv"): OpenApiTypes.STR, (200, "image/svg+xml"): OpenApiTypes.STR},
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """A table or the case listing as CSV, or a chart as SVG."""
        return file_response(request._request, self.member, name)


class SeriousEvents(_Findings):
    serializer_class = serializers.SeriousEventsSerializer

    def get(self, request: Request) -> Response:
        """The names and codes that count as serious."""
        return Response({"events": serious_events(self.project), "version": latest_list(self.project).pk})

    def put(self, request: Request) -> Response:
        """Replace the list."""
        set_serious_events(self.project, by=self.member.name, **validated(self.serializer_class, request.data))
        return self.get(request)
