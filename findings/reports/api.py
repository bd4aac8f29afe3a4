from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.downloads import download
from annotate.jobs.api import JobSerializer
from annotate.models import Role
from findings.reports.details import DETAILS, save_details, study_details
from findings.reports.models import StudyDetails, StudyReport
from findings.reports.store import reports_of, start_report, tables_archive
from findings.reports.study import ReportOptions

# The report has its styles within it, and no script.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"


class StudyDetailsSerializer(serializers.ModelSerializer):
    version = serializers.IntegerField(source="pk", help_text="As you last read it; 0 before any were saved.")

    class Meta:
        model = StudyDetails
        fields = [*DETAILS, "version", "by"]
        read_only_fields = ["by"]


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), default=list, help_text=help_text)


class ReportOptionsSerializer(serializers.Serializer):
    drugs = _names("Drugs and groups. By default the audited ones and the project's groups, or else the commonest.")
    against = _names("The comparators of the odds ratios.")
    splits = _names("Kept columns, or “who”.")
    quotes = serializers.BooleanField(default=False, help_text="Print quotes and uncoded phrases.")
    small_cells = serializers.BooleanField(default=False, help_text="Print counts under five in split tables.")


class StudyReportSerializer(serializers.ModelSerializer):
    options = ReportOptionsSerializer()
    subjects = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = StudyReport
        fields = ["id", "subjects", "options", "by", "created"]


def html_response(report: StudyReport, save: bool) -> HttpResponse:
    disposition = content_disposition_header(save, f"{_file_stem(report)}.html") or ""
    return HttpResponse(report.html, headers={"Content-Security-Policy": _POLICY, "Content-Disposition": disposition})


def tables_response(report: StudyReport) -> StreamingHttpResponse:
    return download([tables_archive(report)], f"{_file_stem(report)}-tables.zip", "application/zip")


def _file_stem(report: StudyReport) -> str:
    return f"{report.project.slug}-{report.created:%Y-%m-%d}"


class Details(ProjectView):
    role, write_role = Role.CURATOR, Role.MANAGER
    serializer_class = StudyDetailsSerializer

    def get(self, request: Request) -> Response:
        """The question, source, ethics statement and other words that the study report takes from Settings."""
        return Response(StudyDetailsSerializer(study_details(self.project)).data)

    def put(self, request: Request) -> Response:
        """Change those that are given. 409 if someone has changed any since `version`."""
        changes = validated(StudyDetailsSerializer, request.data)
        version = changes.pop("pk")
        return Response(StudyDetailsSerializer(save_details(self.project, changes, self.member.name, version)).data)


class Reports(ProjectView, ListAPIView):
    """The stored study reports, newest first."""

    role = Role.CURATOR
    serializer_class = StudyReportSerializer
    queryset = StudyReport.objects.none()

    def get_queryset(self) -> QuerySet[StudyReport]:
        return reports_of(self.project)

    @extend_schema(request=ReportOptionsSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Make a report. The job's result names it, or an earlier one that is the same."""
        job = start_report(
            self.project, ReportOptions(**validated(ReportOptionsSerializer, request.data)), self.member.name
        )
        return Response(JobSerializer(job).data, status=202)


class ReportFile(ProjectView):
    role, write_role = Role.CURATOR, Role.MANAGER

    @extend_schema(responses={(200, "text/html"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> HttpResponse:
        """The report, as one HTML file."""
        return html_response(get_object_or_404(self.project.study_reports, pk=pk), save=True)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete the report for good."""
        get_object_or_404(reports_of(self.project), pk=pk).delete()
        return Response(status=204)


class ReportTables(ProjectView):
    role = Role.CURATOR

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The report's tables, as a ZIP file of CSV files."""
        return tables_response(get_object_or_404(self.project.study_reports, pk=pk))
