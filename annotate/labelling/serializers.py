"""What the labelling endpoints take and give."""

from typing import Any

from rest_framework import serializers

from annotate.integers import LARGEST_ID, LARGEST_INTEGER
from annotate.labelling.save import UNSTATED
from annotate.labelling.terms import OUTCOMES
from annotate.models import Flag, Status
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.text.spans import ORIGINS, Span
from medlabel.text.statements import KINDS, MAX_DRUG_LENGTH, WHO, Statement

MOST_STATEMENTS = 2000


def _version(help_text: str, required: bool = False) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=0, max_value=LARGEST_ID, required=required, help_text=help_text)


class SpanSerializer(serializers.Serializer):
    start = serializers.IntegerField(help_text="In Unicode code points.")
    end = serializers.IntegerField(help_text="Exclusive.")
    label = serializers.CharField(max_length=40)  # type: ignore[assignment]
    origin = serializers.ChoiceField(ORIGINS, required=False, help_text="If left out, the server works it out.")
    code = serializers.CharField(max_length=64, allow_blank=True, required=False, help_text="Its concept.")
    confidence = serializers.FloatField(min_value=0, max_value=1, required=False)

    def validate(self, attrs: dict[str, Any]) -> Span:
        return Span(**{"origin": UNSTATED, **attrs})


class StatementSerializer(serializers.Serializer):
    start = serializers.IntegerField(help_text="Of the effect's words, in Unicode code points.")
    end = serializers.IntegerField(help_text="Exclusive.")
    kind = serializers.ChoiceField(list(KINDS))
    drug = serializers.CharField(
        max_length=MAX_DRUG_LENGTH,
        allow_blank=True,
        required=False,
        help_text="Its generic name, or blank if nobody can tell. If left out, the server names it from its words.",
    )
    drug_start = serializers.IntegerField(required=False, allow_null=True)
    drug_end = serializers.IntegerField(required=False, allow_null=True)
    who = serializers.ChoiceField(WHO, required=False)
    overall = serializers.BooleanField(required=False, help_text="A verdict that names no complaint.")
    stopped = serializers.BooleanField(required=False, help_text="The drug was stopped because of it.")
    code = serializers.CharField(max_length=64, allow_blank=True, required=False, help_text="The effect's concept.")
    name = serializers.CharField(max_length=255, allow_blank=True, required=False, help_text="The concept's name.")
    origin = serializers.ChoiceField(ORIGINS, required=False, help_text="If left out, the server works it out.")
    confidence = serializers.FloatField(min_value=0, max_value=1, required=False)

    def validate(self, attrs: dict[str, Any]) -> Statement:
        if "drug" not in attrs and attrs.get("drug_start") is None:
            raise serializers.ValidationError({"drug": 'Give the drug\'s name or its offsets, or "" if it is unknown.'})
        return Statement(**{"origin": UNSTATED, "drug": "", **attrs})


class HeldSerializer(serializers.Serializer):
    besides = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=LARGEST_ID),
        max_length=5000,
        required=False,
        help_text="The posts that you still hold. With it, any other that you were given and left comes first.",
    )


class ListQuerySerializer(serializers.Serializer):
    list = _version("A reading list, such as an audit's sample. Its posts are labelled for statements only.")


class NextSerializer(HeldSerializer, ListQuerySerializer):
    pass


class SaveSerializer(serializers.Serializer):
    version = serializers.IntegerField(min_value=0, max_value=LARGEST_INTEGER, help_text="The one that you were given.")
    status = serializers.ChoiceField(Status.choices)
    spans = serializers.ListField(child=SpanSerializer(), max_length=MAX_POST_LENGTH, required=False)
    statements = serializers.ListField(
        child=StatementSerializer(),
        max_length=MOST_STATEMENTS,
        required=False,
        allow_null=True,
        help_text="All that the post says, or [] for none. If left out, the statements stay as they were.",
    )
    classes = serializers.ListField(
        child=serializers.CharField(max_length=40),
        max_length=100,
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
        min_value=0,
        max_value=LARGEST_INTEGER,
        required=False,
        help_text="Grows within a sitting. A repeat does nothing.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs.get("statements") is None and attrs["status"] != Status.SKIPPED:
            if "spans" not in attrs:
                raise serializers.ValidationError({"spans": "Give the spans or the statements, or [] if it has none."})
            if attrs.get("classes") == []:
                raise serializers.ValidationError({"classes": "Name a class, or give the statements."})
        if ("editor_session" in attrs) != ("step" in attrs):
            raise serializers.ValidationError({"step": "Give both sitting and step, or neither."})
        return {"spans": None, **attrs}


class SettleSerializer(SaveSerializer):
    basis = _version("The one that you were given. The save is refused if an annotator's labels have changed since.")
    settled = serializers.ListField(
        child=serializers.CharField(max_length=16),
        max_length=MAX_POST_LENGTH,
        required=False,
        help_text="The ids of the differences that a draft settles.",
    )


class SavedSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    version = serializers.IntegerField()
    status = serializers.CharField()


class StaleSerializer(serializers.Serializer):
    detail = serializers.CharField()
    version = serializers.IntegerField(help_text="The current one. Save on top of it to keep your own work.")
    basis = serializers.IntegerField(help_text="The current one, for an adjudication.")
    by = serializers.CharField(help_text="Who made the change.")


class PostDrugSerializer(serializers.Serializer):
    drug = serializers.CharField()
    found_in = serializers.ChoiceField(("text", "column", "parent"))
    start = serializers.IntegerField(required=False)
    end = serializers.IntegerField(required=False)


class ShownPostSerializer(SavedSerializer):
    key = serializers.CharField(help_text="The id in the imported file.")
    text = serializers.CharField()
    parent = serializers.CharField(allow_null=True, help_text="The text of the post that it replies to.")  # type: ignore[assignment]
    changed = serializers.BooleanField(help_text="It is done, but the labels are a later draft.")
    spans = SpanSerializer(many=True, help_text="Those whose origin is “model” are suggestions.")
    tokens = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))
    classes = serializers.ListField(child=serializers.CharField())
    statements = StatementSerializer(many=True, allow_null=True, help_text="Null if they are not being labelled.")
    drugs = PostDrugSerializer(many=True, help_text="The drugs that a statement can be about.")
    awaiting = serializers.BooleanField(help_text="The model has yet to read it. GET the annotation to have it read.")
    notice = serializers.CharField(help_text="Why suggestions are missing, if they are.")


class DifferenceSerializer(serializers.Serializer):
    id = serializers.CharField()
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    readings = serializers.ListField(child=SpanSerializer(many=True), help_text="What each annotator marks here.")


class StatementDifferenceSerializer(DifferenceSerializer):
    readings = serializers.ListField(child=StatementSerializer(many=True), help_text="What each annotator states here.")


class AdjudicationSerializer(ShownPostSerializer):
    annotators = serializers.ListField(child=serializers.CharField())
    differences = DifferenceSerializer(many=True)
    statement_differences = StatementDifferenceSerializer(many=True)
    agreed_statements = StatementSerializer(many=True)
    disputed = serializers.BooleanField()
    basis = serializers.IntegerField(help_text="It changes whenever an annotator's labels on the post do.")
    settled = serializers.ListField(child=serializers.CharField(), help_text="The ids of the settled differences.")


class TakeSerializer(serializers.Serializer):
    annotator = serializers.CharField(max_length=150)
    version = _version("That of the adjudication which you saw.")
    basis = _version("That of the adjudication which you saw.")


class RestoreSerializer(serializers.Serializer):
    as_gold = serializers.BooleanField(default=False, help_text="Make it the post's gold, not your own labels.")
    version = _version("That of your annotation, or of the adjudication, which you mean to replace.")


class ChangeSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="change.version.pk")
    annotator = serializers.CharField(source="change.version.annotator")
    kind = serializers.CharField(source="change.version.kind")
    created = serializers.DateTimeField(source="change.version.created")
    adjudication = serializers.BooleanField(source="change.version.is_adjudication")
    current = serializers.BooleanField(help_text="Its author's labels, or the adjudication, as they stand.")
    gold = serializers.BooleanField(help_text="It is the post's gold.")
    covers = serializers.ListField(source="change.version.covers", child=serializers.CharField())
    spans = SpanSerializer(many=True, source="change.version.spans")
    added = SpanSerializer(many=True, source="change.added.spans")
    removed = SpanSerializer(many=True, source="change.removed.spans")
    statements = StatementSerializer(many=True, source="change.version.statements", allow_null=True)
    statements_added = StatementSerializer(many=True, source="change.added.statements")
    statements_removed = StatementSerializer(many=True, source="change.removed.statements")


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
    version = _version("The one that you read. 409 if someone has changed the guidelines since.")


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
