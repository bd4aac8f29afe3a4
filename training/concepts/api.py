from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.concepts import phrases
from annotate.concepts.lookup import search_concepts
from annotate.models import Coding, PhraseChange, Role
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH
from training.tagging_process import TAGGING_PROCESS

MAX_TEXTS = 10_000


class ConceptSerializer(serializers.Serializer):
    code = serializers.CharField()
    name = serializers.CharField()


class PhrasesToCodeSerializer(serializers.Serializer):
    texts = serializers.ListField(child=serializers.CharField(max_length=MAX_PHRASE_LENGTH), max_length=MAX_TEXTS)


class CodedSerializer(ConceptSerializer):
    text = serializers.CharField()
    confidence = serializers.FloatField()


class PhraseSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    phrase = serializers.CharField()
    posts = serializers.IntegerField()
    guess = serializers.CharField()
    guess_name = serializers.CharField()
    confidence = serializers.FloatField()
    decision = serializers.CharField()
    decision_name = serializers.CharField()
    decided_by = serializers.CharField()
    example = serializers.CharField()
    version = serializers.IntegerField()


class PhraseChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = PhraseChange
        fields = ["id", "phrase", "code", "name", "undo", "by", "created"]


class PhraseVersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(default=None, allow_null=True, help_text="The one that you saw. 409 if stale.")


class PhraseDecisionSerializer(PhraseVersionSerializer):
    concept = serializers.CharField(allow_blank=True, help_text="A code or a name. Blank leaves the phrase uncoded.")


class Concepts(ProjectView):
    pagination_class = None

    @extend_schema(parameters=[OpenApiParameter("q", str)], responses=ConceptSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Search the vocabulary by code, name or synonym."""
        found = search_concepts(self.project, request.query_params.get("q", ""))
        return Response([{"code": code, "name": name} for code, name in found])


class Code(ProjectView):
    role = Role.CURATOR
    pagination_class = None

    @extend_schema(request=PhrasesToCodeSerializer, responses=CodedSerializer(many=True))
    def post(self, request: Request) -> Response:
        """The likeliest concept for each phrase, however unsure. Nothing is stored."""
        texts = validated(PhrasesToCodeSerializer, request.data)["texts"]
        coded = TAGGING_PROCESS.call("training.concepts.coding.code_texts", self.project.pk, texts)
        return Response(CodedSerializer(coded, many=True).data)


class Phrases(ProjectView):
    role = Role.CURATOR
    serializer_class = PhraseSerializer
    queryset = Coding.objects.none()

    def get_queryset(self) -> QuerySet[Coding]:
        decided = self.request.query_params.get("decided", "").lower() in ("true", "1")
        return (phrases.decided_phrases if decided else phrases.unsure_phrases)(self.project)

    @extend_schema(parameters=[OpenApiParameter("decided", bool)], responses=PhraseSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The phrases that could not be coded, commonest first; or those that have been decided."""
        page = phrases.described(self.member, self.paginate_queryset(self.get_queryset()) or ())
        return self.get_paginated_response(PhraseSerializer(page, many=True).data)


class PhraseDecision(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=PhraseDecisionSerializer, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Code every occurrence of a phrase."""
        asked, phrase = validated(PhraseDecisionSerializer, request.data), phrases.find_phrase(self.project, pk)
        phrases.recode_phrase(self.project, phrase, asked["concept"], self.member.name, asked["version"])
        return Response(status=204)

    @extend_schema(parameters=[PhraseVersionSerializer], responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Undo the decision."""
        version = validated(PhraseVersionSerializer, request.query_params)["version"]
        phrases.undo_recode(self.project, phrases.find_phrase(self.project, pk), self.member.name, version)
        return Response(status=204)


class PhraseHistory(ProjectView, ListAPIView):
    """Every decision on a phrase, and every undoing of one, the latest first."""

    role = Role.CURATOR
    serializer_class = PhraseChangeSerializer
    queryset = PhraseChange.objects.none()

    def get_queryset(self) -> QuerySet[PhraseChange]:
        return phrases.phrase_history(self.project)
