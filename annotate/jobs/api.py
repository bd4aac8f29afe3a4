from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView
from annotate.jobs.queue import ask_to_cancel, stalled
from annotate.models import Job, Role


class JobSerializer(serializers.ModelSerializer):
    class Meta:
        model = Job
        fields = ["id", "kind", "status", "progress", "message", "result", "started_by", "created", "ended"]


class JobDetailSerializer(JobSerializer):
    stalled = serializers.SerializerMethodField(help_text="Why the job is not moving, if it is not.")

    class Meta(JobSerializer.Meta):
        fields = [*JobSerializer.Meta.fields, "stalled"]

    def get_stalled(self, job: Job) -> str:
        return stalled(job)


class Jobs(ProjectView, ListAPIView):
    """The project's jobs, newest first."""

    role = Role.CURATOR
    serializer_class = JobSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return Job.objects.filter(project=self.project).order_by("-pk")


class JobDetail(ProjectView):
    role = Role.CURATOR
    serializer_class = JobDetailSerializer

    def get(self, request: Request, pk: int) -> Response:
        """A job's progress, and its result once it is done."""
        return Response(JobDetailSerializer(get_object_or_404(Job, project=self.project, pk=pk)).data)


class JobCancel(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses=JobSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Cancel a job. The answer is 409 if that is too late."""
        job = get_object_or_404(Job, project=self.project, pk=pk)
        ask_to_cancel(job)
        return Response(JobSerializer(job).data)
