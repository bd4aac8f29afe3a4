from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.jobs.api import JobSerializer
from annotate.models import Job, Role
from medlabel.learning.reader.examples import READERS
from medlabel.learning.selftraining.options import FILTERS, TAGGERS, TEACHERS, Options
from medlabel.learning.selftraining.settings import METHODS
from training.registry.api import ModelSerializer, ReaderSerializer
from training.runs.models import LabelCheck, Round
from training.runs.start import runs_of, start_check, start_retraining, start_run


class RunOptionsSerializer(serializers.Serializer):
    method = serializers.ChoiceField(list(METHODS), default="default")
    rounds = serializers.IntegerField(default=None, allow_null=True, help_text="By default the method decides.")
    tagger = serializers.ChoiceField(TAGGERS, default="crf")
    teacher = serializers.ChoiceField(TEACHERS, default="", allow_blank=True)
    encoder = serializers.CharField(default="", allow_blank=True, max_length=255)
    seeds = serializers.IntegerField(default=1)
    filter = serializers.ChoiceField(FILTERS, default="", allow_blank=True)
    reader = serializers.ChoiceField(READERS, default="", allow_blank=True, help_text="By default the kind in use.")


class RoundSerializer(serializers.ModelSerializer):
    round = serializers.IntegerField(source="number")
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Round
        exclude = ["id", "run", "number"]


class RunSerializer(serializers.ModelSerializer):
    options = RunOptionsSerializer(source="params")
    rounds = RoundSerializer(many=True)
    model = ModelSerializer(source="trained_model", allow_null=True)
    reader = ReaderSerializer(source="trained_reader", allow_null=True)

    class Meta:
        model = Job
        fields = [
            *("id", "status", "progress", "message", "started_by", "created", "ended"),
            *("options", "rounds", "model", "reader"),
        ]


class Runs(ProjectView, ListAPIView):
    """The project's runs, newest first. A run is a job: `jobs/{id}/cancel/` cancels it."""

    role = Role.CURATOR
    serializer_class = RunSerializer
    queryset = Job.objects.none()

    def get_queryset(self) -> QuerySet[Job]:
        return runs_of(self.project).select_related("trained_model", "trained_reader").prefetch_related("rounds")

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


class Retraining(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Retrain now as the live loop does, and renew the suggestions."""
        return Response(JobSerializer(start_retraining(self.project, self.member.name)).data, status=202)


class LearningCurveSerializer(serializers.ModelSerializer):
    advice = serializers.CharField(read_only=True)

    class Meta:
        model = LabelCheck
        fields = ["begun", "gold", "curve", "scored_on", "gain", "advice"]


class LearningCurve(ProjectView):
    role = Role.CURATOR
    serializer_class = LearningCurveSerializer

    def get(self, request: Request) -> Response:
        """F1 by the number of posts trained on, or 404 until it has been drawn."""
        return Response(LearningCurveSerializer(get_object_or_404(LabelCheck, project=self.project)).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Draw the curve afresh, and look for likely labelling mistakes."""
        return Response(JobSerializer(start_check(self.project, self.member.name)).data, status=202)
