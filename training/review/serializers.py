"""Review items as the pages, the API and the command show them. Offsets count from the start of the text given."""

from collections.abc import Iterable
from typing import Any

from django.db.models import prefetch_related_objects
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotate.models import Project
from medlabel.text.spans import Span
from training.review.models import PastDecision, ReviewSentence, ReviewTerm
from training.review.queue import approved_in_dictionary

_CONTEXT = 70  # characters on each side of a term


class ReviewSpanSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    label = serializers.CharField(max_length=12)  # type: ignore[assignment]


class UseSerializer(serializers.Serializer):
    post = serializers.IntegerField()
    before = serializers.CharField()
    words = serializers.CharField()
    after = serializers.CharField()

    def to_representation(self, use: Any) -> dict[str, Any]:
        text = use.post_text
        before, after = text[max(use.start - _CONTEXT, 0) : use.start], text[use.end : use.end + _CONTEXT]
        if use.start > _CONTEXT:
            before = "…" + before.partition(" ")[2]
        if use.end + _CONTEXT < len(text):
            after = after.rpartition(" ")[0] + "…"
        return {"post": use.post_id, "before": before, "words": text[use.start : use.end], "after": after}


class PastDecisionSerializer(serializers.ModelSerializer):
    spans = serializers.SerializerMethodField()

    class Meta:
        model = PastDecision
        fields = ["version", "status", "label", "spans", "by", "created"]

    @extend_schema_field(ReviewSpanSerializer(many=True, allow_null=True))
    def get_spans(self, past: PastDecision) -> list[dict[str, Any]] | None:
        return None if past.sentence is None or past.spans is None else _within(past.sentence, past.spans)


_DECISION = ["status", "decided_by", "decided", "version", "history"]
_HISTORY = "Each decision so far, the oldest first. To bring one back, make it again."


class DecidedTermSerializer(serializers.ModelSerializer):
    """Its context holds `listed`, the ids of the approved terms that are still in their dictionary."""

    history = PastDecisionSerializer(many=True, help_text=_HISTORY)
    removed = serializers.SerializerMethodField(help_text="It was approved, and has since left its dictionary.")

    class Meta:
        model = ReviewTerm
        fields = ["id", "term", "label", "approved_label", "removed", *_DECISION]

    def get_removed(self, term: ReviewTerm) -> bool:
        return bool(term.approved_label) and term.pk not in self.context["listed"]


class ReviewTermSerializer(DecidedTermSerializer):
    uses = UseSerializer(many=True)

    class Meta(DecidedTermSerializer.Meta):
        fields = [*DecidedTermSerializer.Meta.fields, "count", "share", "lower_bound", "proposed_by", "uses"]


class ReviewSentenceSerializer(serializers.ModelSerializer):
    text = serializers.SerializerMethodField()
    flagged = serializers.SerializerMethodField(help_text="The spans that accepting stores.")
    spans = serializers.SerializerMethodField(help_text="The same, unless the sentence was corrected.")
    history = PastDecisionSerializer(many=True, help_text=_HISTORY)

    class Meta:
        model = ReviewSentence
        fields = ["id", "post", "text", "spans", "flagged", "why", "term", "label", *_DECISION]

    def get_text(self, sentence: Any) -> str:
        return sentence.post_text[sentence.start : sentence.end]

    @extend_schema_field(ReviewSpanSerializer(many=True))
    def get_flagged(self, sentence: ReviewSentence) -> list[dict[str, Any]]:
        return _within(sentence, sentence.spans)

    @extend_schema_field(ReviewSpanSerializer(many=True))
    def get_spans(self, sentence: ReviewSentence) -> list[dict[str, Any]]:
        return _within(sentence, sentence.spans if sentence.final_spans is None else sentence.final_spans)


def terms_as_json(
    project: Project, terms: Iterable[ReviewTerm], serializer: type[DecidedTermSerializer] = ReviewTermSerializer
) -> Any:
    found = list(terms)
    prefetch_related_objects(found, "history")
    return serializer(found, many=True, context={"listed": approved_in_dictionary(project, found)}).data


def sentences_as_json(sentences: Iterable[ReviewSentence]) -> Any:
    found = list(sentences)
    prefetch_related_objects(found, "history")
    return ReviewSentenceSerializer(found, many=True).data


def _within(sentence: ReviewSentence, rows: Iterable[Span]) -> list[dict[str, Any]]:
    return [
        {"start": span.start - sentence.start, "end": span.end - sentence.start, "label": span.label} for span in rows
    ]
