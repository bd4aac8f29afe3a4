"""What the labelling endpoints take and give."""

from typing import Any

from rest_framework import serializers

from annotate.labelling.models import Flag
from annotate.labelling.save import UNSTATED
from annotate.labelling.terms import OUTCOMES
from annotate.models import Status
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.text.classes import LABELS
from medlabel.text.spans import ORIGINS, Span

LARGEST = 2**31 - 1


class SpanField(serializers.Serializer):
    start = serializers.IntegerField(help_text="In Unicode code points.")
    end = serializers.IntegerField(help_text="Exclusive.")
    label = serializers.CharField(max_length=40)  # type: ignore[assignment]
    origin = serializers.ChoiceField(ORIGINS, required=False, help_text="If left out, the server works it out.")
    code = serializers.CharField(max_length=64, allow_blank=True, required=False, help_text="Its concept.")
    confidence = serializers.FloatField(min_value=0, max_value=1, required=False)

    def validate(self, attrs: dict[str, Any]) -> Span:
        return Span(**{"origin": UNSTATED, **attrs})


class HeldSerializer(serializers.Serializer):
    besides = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=2**63 - 1),
        max_length=5000,
        required=False,
        help_text="The posts that you still hold. With it, any other that you were given and left comes first.",
    )


class SaveSerializer(serializers.Serializer):
    version = serializers.IntegerField(min_value=0, max_value=LARGEST, help_text="The one that you were given.")
    status = serializers.ChoiceField(Status.choices)
    spans = serializers.ListField(child=SpanField(), max_length=MAX_POST_LENGTH, required=False)
    classes = serializers.ListField(
        child=serializers.ChoiceField(LABELS),
        allow_empty=False,
        required=False,
        help_text="The classes that were looked for. By default, the project's active ones.",
    )
    annotator = serializers.CharField(required=False, help_text="Refuse the save unless this person is signed in.")
    sitting = serializers.CharField(
        source="editor_session",
        max_length=64,
        required=False,
        help_text="A random name. Saves that share it never conflict with each other.",
    )
    step = serializers.IntegerField(
        min_value=0, max_value=LARGEST, required=False, help_text="Grows within a sitting. A repeat does nothing."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "spans" not in attrs and attrs["status"] != Status.SKIPPED:
            raise serializers.ValidationError({"spans": "Give the spans, or [] if the post has none."})
        if ("editor_session" in attrs) != ("step" in attrs):
            raise serializers.ValidationError({"step": "Give both sitting and step, or neither."})
        return {"spans": None, **attrs}


class SavedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    version = serializers.IntegerField()
    status = serializers.CharField()


class StaleSerializer(serializers.Serializer):
    detail = serializers.CharField()
    version = serializers.IntegerField(help_text="The current one. Save on top of it to keep your own work.")


class ShownPostSerializer(SavedSerializer):
    key = serializers.CharField(help_text="The id in the imported file.")
    text = serializers.CharField()
    changed = serializers.BooleanField(help_text="It is done, but the spans are a later draft.")
    spans = SpanField(many=True, help_text="Those whose origin is “model” are suggestions.")
    tokens = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))
    classes = serializers.ListField(child=serializers.CharField())
    notice = serializers.CharField(help_text="Why suggestions are missing, if they are.")


class DifferenceSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    readings = serializers.ListField(child=SpanField(many=True), help_text="What each annotator marks here.")


class AdjudicationSerializer(ShownPostSerializer):
    annotators = serializers.ListField(child=serializers.CharField())
    differences = DifferenceSerializer(many=True)


class TakeSerializer(serializers.Serializer):
    annotator = serializers.CharField(max_length=150)


class RestoreSerializer(serializers.Serializer):
    as_gold = serializers.BooleanField(default=False, help_text="Make it the post's gold, not your own labels.")


class ChangeSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="version.pk")
    annotator = serializers.CharField(source="version.annotator")
    kind = serializers.CharField(source="version.kind")
    created = serializers.DateTimeField(source="version.created")
    covers = serializers.ListField(source="version.covers", child=serializers.CharField())
    spans = SpanField(many=True)
    added = SpanField(many=True)
    removed = SpanField(many=True)


class FlagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Flag
        fields = ["id", "post", "annotator", "note", "created", "resolved_by"]
        read_only_fields = ["post", "annotator", "created", "resolved_by"]


class ResolveSerializer(serializers.Serializer):
    resolved = serializers.BooleanField()


class TermOutcomeSerializer(serializers.Serializer):
    outcome = serializers.ChoiceField(OUTCOMES)


class GuidelinesSerializer(serializers.Serializer):
    guidelines = serializers.CharField(allow_blank=True)


class ConceptQuerySerializer(serializers.Serializer):
    phrase = serializers.CharField(trim_whitespace=False, help_text="A span's words.")
    code = serializers.CharField(max_length=64, allow_blank=True, default="", help_text="The span's own concept.")
    search = serializers.CharField(max_length=200, allow_blank=True, default="")


class ConceptChoiceSerializer(serializers.Serializer):
    code = serializers.CharField()
    name = serializers.CharField()


class ConceptChoicesSerializer(serializers.Serializer):
    current = ConceptChoiceSerializer(allow_null=True)
    found = ConceptChoiceSerializer(many=True)
