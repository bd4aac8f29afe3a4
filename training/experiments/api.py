from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Role
from medlabel.learning.experiments.design import CONTENDERS, DICTIONARY_SHARES, PRESETS, TRAINING_SHARES, design_for
from training.experiments import store
from training.experiments.downloads import report_file
from training.experiments.models import Cell, Experiment


class DesignSerializer(serializers.Serializer):
    preset = serializers.ChoiceField(list(PRESETS), default="quick")
    first = serializers.ChoiceField(list(CONTENDERS), required=False)
    second = serializers.ChoiceField(list(CONTENDERS), required=False)
    seed = serializers.IntegerField(required=False)
    repeats = serializers.IntegerField(required=False)
    folds = serializers.IntegerField(required=False)
    subsets = serializers.IntegerField(required=False)
    rounds = serializers.IntegerField(required=False)
    training_shares = serializers.ListField(child=serializers.ChoiceField(TRAINING_SHARES), required=False)
    dictionary_shares = serializers.ListField(child=serializers.ChoiceField(DICTIONARY_SHARES), required=False)


class ExperimentSerializer(serializers.ModelSerializer):
    design = serializers.JSONField(source="options")
    cells = serializers.IntegerField(source="design.size")
    status = serializers.SerializerMethodField(help_text="running, done, failed or cancelled")

    class Meta:
        model = Experiment
        fields = ["id", "design", "cells", "finished_cells", "seconds", "created", "status"]

    def get_status(self, experiment: Experiment) -> str:
        return store.standing(experiment).status


class ExperimentCellSerializer(serializers.ModelSerializer):
    class Meta:
        model = Cell
        fields = ["index", "scores"]


class ExperimentView(ProjectView):
    role = Role.CURATOR
    serializer_class: type[serializers.BaseSerializer] = ExperimentSerializer
    queryset: QuerySet = Experiment.objects.none()

    def experiment(self) -> Experiment:
        return get_object_or_404(store.experiments_of(self.project), pk=self.kwargs["pk"])


class Experiments(ExperimentView, ListAPIView):
    """The project's experiments, newest first."""

    def get_queryset(self) -> QuerySet:
        return store.experiments_of(self.project)

    @extend_schema(request=DesignSerializer, responses={202: ExperimentSerializer})
    def post(self, request: Request) -> Response:
        """Start an experiment. If the same one is under way on the same data, the answer is that one."""
        design = design_for(**validated(DesignSerializer, request.data))
        experiment = store.start_experiment(self.project, design, self.member.name)
        return Response(ExperimentSerializer(experiment).data, status=202)


class Estimate(ExperimentView):
    @extend_schema(
        request=DesignSerializer,
        responses=inline_serializer(
            "ExperimentEstimate", {"cells": serializers.IntegerField(), "seconds": serializers.FloatField()}
        ),
    )
    def post(self, request: Request) -> Response:
        """Say how long a design would take on one worker, without starting it."""
        design = design_for(**validated(DesignSerializer, request.data))
        return Response({"cells": design.size, "seconds": store.estimate(self.project, design)[0]})


class ExperimentDetail(ExperimentView):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, pk: int) -> Response:
        """An experiment's status, and its report so far."""
        experiment = self.experiment()
        found = {**vars(store.standing(experiment)), **store.report_json(experiment)}
        return Response({**ExperimentSerializer(experiment).data, **found})

    def delete(self, request: Request, pk: int) -> Response:
        """Delete an experiment and its results."""
        store.delete_experiment(self.experiment())
        return Response(status=204)


class Cells(ExperimentView, ListAPIView):
    """The scores of each finished cell."""

    serializer_class = ExperimentCellSerializer

    def get_queryset(self) -> QuerySet:
        return store.finished_cells(self.experiment())


class Cancel(ExperimentView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Stop an experiment. Its finished cells are kept."""
        store.cancel_experiment(self.experiment())
        return Response(status=204)


class Resume(ExperimentView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, pk: int) -> Response:
        """Queue the cells that are not done."""
        store.resume_experiment(self.experiment(), self.member.name)
        return Response(status=204)


class ReportFile(ExperimentView):
    @extend_schema(responses={(200, kind): str for kind in ("text/csv", "application/x-tex", "image/svg+xml")})
    def get(self, request: Request, pk: int, name: str) -> HttpResponseBase:
        """Download `report.csv`, `report.tex`, or a class's plot such as `SD.svg`."""
        return report_file(request, self.experiment(), name)
