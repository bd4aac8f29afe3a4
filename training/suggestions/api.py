from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView
from annotate.jobs.api import JobSerializer
from annotate.models import Role
from training.suggestions.models import Check
from training.suggestions.queueing import start_check, start_retraining


class Retraining(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Retrain now as the live loop does, and renew the suggestions."""
        return Response(JobSerializer(start_retraining(self.project, self.member.name)).data, status=202)


class LearningCurveSerializer(serializers.ModelSerializer):
    advice = serializers.CharField(read_only=True)

    class Meta:
        model = Check
        fields = ["begun", "gold", "curve", "scored_on", "gain", "advice"]


class LearningCurve(ProjectView):
    role = Role.CURATOR
    serializer_class = LearningCurveSerializer

    def get(self, request: Request) -> Response:
        """F1 by the number of posts trained on, or 404 until it has been drawn."""
        return Response(LearningCurveSerializer(get_object_or_404(Check, project=self.project)).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Draw the curve afresh, and look for likely labelling mistakes."""
        return Response(JobSerializer(start_check(self.project, self.member.name)).data, status=202)
