from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Job, Role
from training.runs.options import Options
from training.runs.queueing import runs_of, start_run
from training.runs.serializers import RunOptionsSerializer, RunSerializer


class Runs(ProjectView, ListAPIView):
    """The project's runs, newest first. A run is a job: `jobs/{id}/cancel/` cancels it."""

    role = Role.CURATOR
    serializer_class = RunSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return runs_of(self.project).select_related("trained_model").prefetch_related("rounds")

    @extend_schema(request=RunOptionsSerializer, responses={202: RunSerializer})
    def post(self, request: Request) -> Response:
        """Start a run. While another is under way the answer is 409."""
        run = start_run(self.project, Options(**validated(RunOptionsSerializer, request.data)), self.member.name)
        return Response(RunSerializer(run).data, status=202)


class RunDetail(ProjectView):
    role = Role.CURATOR
    serializer_class = RunSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A run's progress, its rounds so far, and its model once it has one."""
        return Response(RunSerializer(get_object_or_404(runs_of(self.project), pk=pk)).data)
