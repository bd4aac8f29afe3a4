from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Role
from medlabel.text.classes import LABELS
from medlabel.text.spans import Span
from training.review.decisions import correct_sentence, decide_sentences, decide_terms
from training.review.models import Decision, Outcome, ReviewSentence, ReviewTerm
from training.review.queue import sentences_in, terms_in
from training.review.serializers import (
    DecidedTermSerializer,
    ReviewSentenceSerializer,
    ReviewSpanSerializer,
    ReviewTermSerializer,
)

MOST_AT_ONCE = 1000


class ReviewQuerySerializer(serializers.Serializer):
    decided = serializers.BooleanField(default=False, help_text="List past decisions, the latest first.")


class ReviewItemsSerializer(serializers.Serializer):
    ids = serializers.ListField(child=serializers.IntegerField(min_value=1), min_length=1, max_length=MOST_AT_ONCE)


class TermDecisionSerializer(ReviewItemsSerializer):
    status = serializers.ChoiceField(Decision.choices, help_text="`waiting` undoes a decision.")
    label = serializers.ChoiceField(  # type: ignore[assignment]
        LABELS, required=False, help_text="With `approved`: the class to move the terms to."
    )


class SentenceDecisionSerializer(ReviewItemsSerializer):
    status = serializers.ChoiceField(Outcome.choices, help_text="`waiting` undoes a decision. To correct one, PUT it.")


class SentenceCorrectionSerializer(serializers.Serializer):
    spans = ReviewSpanSerializer(many=True, help_text="Offsets count from the start of the sentence.")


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
        return terms_in(self.project, self.member, **validated(ReviewQuerySerializer, self.request.query_params))

    @extend_schema(request=TermDecisionSerializer, responses=DecidedTermsSerializer)
    def post(self, request: Request) -> Response:
        """Approve, move or reject terms, or undo that."""
        terms = decide_terms(self.project, **validated(TermDecisionSerializer, request.data), member=self.member)
        return Response(DecidedTermsSerializer({"terms": terms}).data)


@extend_schema_view(get=extend_schema(parameters=[ReviewQuerySerializer]))
class Sentences(ProjectView, ListAPIView):
    """The flagged sentences that wait, the most useful first."""

    role = Role.CURATOR
    serializer_class = ReviewSentenceSerializer
    queryset = ReviewSentence.objects.none()

    def get_queryset(self) -> QuerySet[ReviewSentence]:
        return sentences_in(self.project, self.member, **validated(ReviewQuerySerializer, self.request.query_params))

    @extend_schema(request=SentenceDecisionSerializer, responses=DecidedSentencesSerializer)
    def post(self, request: Request) -> Response:
        """Accept or dismiss sentences, or undo that."""
        decision = validated(SentenceDecisionSerializer, request.data)
        sentences = decide_sentences(self.project, **decision, member=self.member)
        return Response(DecidedSentencesSerializer({"sentences": sentences}).data)


class Correction(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=SentenceCorrectionSerializer, responses=ReviewSentenceSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Store other spans than those that a flagged sentence shows."""
        spans = [Span(**span) for span in validated(SentenceCorrectionSerializer, request.data)["spans"]]
        return Response(ReviewSentenceSerializer(correct_sentence(self.project, pk, spans, self.member)).data)
