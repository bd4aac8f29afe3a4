from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.integers import LARGEST_ID
from annotate.models import Role
from medlabel.text.spans import Span
from training.review.decisions import correct_sentence, decide_sentences, decide_terms
from training.review.models import Decision, Outcome, ReviewSentence, ReviewTerm
from training.review.queue import sentences_in, terms_in, visible_sentences, visible_terms, with_uses
from training.review.serializers import (
    DecidedTermSerializer,
    ReviewSentenceSerializer,
    ReviewSpanSerializer,
    ReviewTermSerializer,
    sentences_as_json,
    terms_as_json,
)

MOST_AT_ONCE = 1000
_VERSION = "as it was when you saw it. If someone has decided otherwise since, the answer is 409."


def _ids(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), **options)


class ReviewQuerySerializer(serializers.Serializer):
    decided = serializers.BooleanField(default=False, help_text="List past decisions, the latest first.")
    id = _ids(required=False, max_length=MOST_AT_ONCE, help_text="List just these items, whether they wait or not.")


class ReviewItemsSerializer(serializers.Serializer):
    ids = _ids(min_length=1, max_length=MOST_AT_ONCE)
    versions = serializers.ListField(
        child=serializers.IntegerField(min_value=0), required=False, help_text=f"Each item's version, {_VERSION}"
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "versions" in given:
            if len(given["versions"]) != len(given["ids"]):
                raise serializers.ValidationError({"versions": "Give one version for each id, in the same order."})
            given["versions"] = dict(zip(given["ids"], given["versions"], strict=True))
        return given


class TermDecisionSerializer(ReviewItemsSerializer):
    status = serializers.ChoiceField(Decision.choices, help_text="`waiting` undoes a decision.")
    label = serializers.CharField(  # type: ignore[assignment]
        required=False, max_length=12, help_text="With `approved`: the code of the class to move the terms to."
    )


class SentenceDecisionSerializer(ReviewItemsSerializer):
    status = serializers.ChoiceField(Outcome.choices, help_text="`waiting` undoes a decision. To correct one, PUT it.")


class SentenceCorrectionSerializer(serializers.Serializer):
    spans = ReviewSpanSerializer(many=True, help_text="Offsets count from the start of the sentence.")
    version = serializers.IntegerField(required=False, min_value=0, help_text=f"The sentence's version, {_VERSION}")


class DecidedTermsSerializer(serializers.Serializer):
    terms = DecidedTermSerializer(many=True)


class DecidedSentencesSerializer(serializers.Serializer):
    sentences = ReviewSentenceSerializer(many=True)


@extend_schema_view(get=extend_schema(parameters=[ReviewQuerySerializer]))
class Terms(ProjectView, ListAPIView):
    """The terms that wait, the most useful first."""

    role = Role.CURATOR
    serializer_class = ReviewTermSerializer
    queryset = ReviewTerm.objects.none()

    def get_queryset(self) -> QuerySet[ReviewTerm]:
        query = validated(ReviewQuerySerializer, self.request.query_params)
        if query.get("id"):
            terms = visible_terms(self.project, self.member).filter(pk__in=query["id"]).order_by("pk")
            return with_uses(terms, self.project, self.member)
        return terms_in(self.project, self.member, query["decided"])

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.get_paginated_response(
            terms_as_json(self.project, self.paginate_queryset(self.get_queryset()) or [])
        )

    @extend_schema(request=TermDecisionSerializer, responses=DecidedTermsSerializer)
    def post(self, request: Request) -> Response:
        """Approve, move or reject terms, or undo that."""
        terms = decide_terms(self.project, **validated(TermDecisionSerializer, request.data), member=self.member)
        return Response({"terms": terms_as_json(self.project, terms, DecidedTermSerializer)})


@extend_schema_view(get=extend_schema(parameters=[ReviewQuerySerializer]))
class Sentences(ProjectView, ListAPIView):
    """The flagged sentences that wait, the most useful first."""

    role = Role.CURATOR
    serializer_class = ReviewSentenceSerializer
    queryset = ReviewSentence.objects.none()

    def get_queryset(self) -> QuerySet[ReviewSentence]:
        query = validated(ReviewQuerySerializer, self.request.query_params)
        if query.get("id"):
            found = visible_sentences(self.project, self.member).filter(pk__in=query["id"]).order_by("pk")
        else:
            found = sentences_in(self.project, self.member, query["decided"])
        return found.prefetch_related("history")

    @extend_schema(request=SentenceDecisionSerializer, responses=DecidedSentencesSerializer)
    def post(self, request: Request) -> Response:
        """Accept or dismiss sentences, or undo that."""
        decision = validated(SentenceDecisionSerializer, request.data)
        sentences = decide_sentences(self.project, **decision, member=self.member)
        return Response({"sentences": sentences_as_json(sentences)})


class Correction(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=SentenceCorrectionSerializer, responses=ReviewSentenceSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Store other spans than those that a flagged sentence shows."""
        given = validated(SentenceCorrectionSerializer, request.data)
        spans = [Span(**span) for span in given["spans"]]
        sentence = correct_sentence(self.project, pk, spans, self.member, given.get("version"))
        return Response(ReviewSentenceSerializer(sentence).data)
