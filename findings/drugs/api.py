from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Project, Role
from findings.drugs import decisions
from findings.drugs.listing import drug_posts, listed_groups, with_spellings
from findings.scope.models import DrugDecision
from medlabel.errors import UserError

ACTIONS = ("merge", "split", "exclude", "group", "ungroup")


class SpellingSerializer(serializers.Serializer):
    written = serializers.CharField()
    read_as = serializers.CharField(help_text="The drug that it was taken for, before the curators' decisions.")
    posts = serializers.IntegerField()
    how = serializers.ChoiceField(["same", "known", "corrected", "merged", "split"])


class CountedDrugSerializer(serializers.Serializer):
    drug = serializers.CharField()
    posts = serializers.IntegerField()
    spellings = SpellingSerializer(many=True)


class DrugGroupSerializer(serializers.Serializer):
    title = serializers.CharField()
    drugs = serializers.ListField(child=serializers.CharField())
    found = serializers.ListField(child=serializers.CharField(), help_text="Those that posts are about.")
    own = serializers.BooleanField(help_text="False for a ready-made group that the project has not taken on.")


class DrugDecisionSerializer(serializers.ModelSerializer):
    class Meta:
        model = DrugDecision
        fields = ["id", "topic", "name", "action", "target", "members", "reason", "undoes", "by", "created"]


class NewDrugDecisionSerializer(serializers.Serializer):
    action = serializers.ChoiceField(ACTIONS)
    name = serializers.CharField(help_text="The drug, the spelling to split off, or the group's title.")
    into = serializers.CharField(default="", allow_blank=True, help_text="The name to count it under.")
    reason = serializers.CharField(default="", allow_blank=True)
    drugs = serializers.ListField(child=serializers.CharField(), default=list, help_text="None takes a ready-made one.")
    version = serializers.IntegerField(default=0, help_text="The id of the latest decision that you have seen.")


def decide(project: Project, by: str, asked: Mapping[str, Any]) -> DrugDecision:
    """Carry out a request with the fields of `NewDrugDecisionSerializer`."""
    name, version = asked["name"], asked["version"]
    match asked["action"]:
        case "merge":
            return decisions.merge_drug(project, name, asked["into"], by, version)
        case "split":
            return decisions.split_spelling(project, name, asked["into"], by, version)
        case "exclude":
            return decisions.exclude_drug(project, name, asked["reason"], by, version)
        case "group":
            return decisions.save_group(project, name, asked["drugs"], by, version)
        case "ungroup":
            return decisions.remove_group(project, name, by, version)
    raise UserError(f"The action must be one of {', '.join(ACTIONS)}.")


class Drugs(ProjectView):
    role = Role.CURATOR

    @extend_schema(parameters=[OpenApiParameter("q", str)], responses=CountedDrugSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each drug with the names that are counted as it, most posts first."""
        page: Any = self.paginate_queryset(drug_posts(self.project, request.query_params.get("q", "")))
        return self.get_paginated_response(CountedDrugSerializer(with_spellings(self.project, page), many=True).data)


class Groups(ProjectView):
    role = Role.CURATOR
    pagination_class = None

    @extend_schema(responses=DrugGroupSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The project's groups, then the ready-made ones. Their titles can be given wherever a drug can."""
        return Response(DrugGroupSerializer(listed_groups(self.project), many=True).data)


class Decisions(ProjectView, ListAPIView):
    """Every merge, split, exclusion and group, newest first."""

    role = Role.CURATOR
    serializer_class = DrugDecisionSerializer
    queryset = DrugDecision.objects.none()

    def get_queryset(self) -> QuerySet[DrugDecision]:
        return decisions.decisions_of(self.project).reverse()

    @extend_schema(request=NewDrugDecisionSerializer, responses=DrugDecisionSerializer)
    def post(self, request: Request) -> Response:
        """Merge, split, exclude or group. 409 if someone has decided otherwise of that name since `version`."""
        asked = validated(NewDrugDecisionSerializer, request.data)
        return Response(DrugDecisionSerializer(decide(self.project, self.member.name, asked)).data)


class UndoDecision(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses=DrugDecisionSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Put back what stood before a decision. 409 if a later one has replaced it."""
        decision = get_object_or_404(DrugDecision, project=self.project, pk=pk)
        return Response(DrugDecisionSerializer(decisions.undo_decision(decision, self.member.name)).data)
