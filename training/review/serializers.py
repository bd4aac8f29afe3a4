"""Review items as the pages, the API and the command show them. Offsets count from the start of the text given."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from medlabel.text.classes import LABELS
from training.review.models import ReviewSentence, ReviewTerm

_CONTEXT = 70  # characters on each side of a term


class ReviewSpanSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    label = serializers.ChoiceField(LABELS)  # type: ignore[assignment]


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


class DecidedTermSerializer(serializers.ModelSerializer):
    class Meta:
        model = ReviewTerm
        fields = ["id", "term", "label", "status", "approved_label", "decided_by", "decided"]


class ReviewTermSerializer(DecidedTermSerializer):
    uses = UseSerializer(many=True)

    class Meta(DecidedTermSerializer.Meta):
        fields = [*DecidedTermSerializer.Meta.fields, "count", "share", "lower_bound", "proposed_by", "uses"]


class ReviewSentenceSerializer(serializers.ModelSerializer):
    text = serializers.SerializerMethodField()
    flagged = serializers.SerializerMethodField(help_text="The spans that accepting stores.")
    spans = serializers.SerializerMethodField(help_text="The same, unless the sentence was corrected.")

    class Meta:
        model = ReviewSentence
        fields = ["id", "post", "text", "spans", "flagged", "why", "term", "label", "status", "decided_by", "decided"]

    def get_text(self, sentence: Any) -> str:
        return sentence.post_text[sentence.start : sentence.end]

    @extend_schema_field(ReviewSpanSerializer(many=True))
    def get_flagged(self, sentence: ReviewSentence) -> list[dict[str, Any]]:
        return _within(sentence, sentence.spans)

    @extend_schema_field(ReviewSpanSerializer(many=True))
    def get_spans(self, sentence: ReviewSentence) -> list[dict[str, Any]]:
        return _within(sentence, sentence.spans if sentence.final_spans is None else sentence.final_spans)


def _within(sentence: ReviewSentence, rows: list) -> list[dict[str, Any]]:
    return [
        {"start": span.start - sentence.start, "end": span.end - sentence.start, "label": span.label} for span in rows
    ]
