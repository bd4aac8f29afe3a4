from typing import Any

from rest_framework import serializers

from annotate.integers import LARGEST_ID, LARGEST_INTEGER
from findings.checks.queue import MOST_ITEMS
from findings.counts.evidence import DRUG_SOURCES
from findings.counts.query import NOT_COUNTED
from findings.mentions.models import DOSE
from medlabel.text.statements import KINDS, MAX_DRUG_LENGTH, WHO, Statement
from medlabel.text.vocabulary import MAX_CODE_LENGTH, MAX_PHRASE_LENGTH

_VERSION = "The id of the check that made the statement that you saw, or 0 if a model did. If it is stale, 409."


class CheckedStatementSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=0)
    drug = serializers.CharField(allow_blank=True, max_length=MAX_DRUG_LENGTH)
    kind = serializers.ChoiceField([*KINDS, DOSE])
    drug_start = serializers.IntegerField(min_value=0, default=None, allow_null=True)
    drug_end = serializers.IntegerField(min_value=0, default=None, allow_null=True)
    who = serializers.ChoiceField(WHO, default=WHO[0])
    overall = serializers.BooleanField(default=False)
    stopped = serializers.BooleanField(default=False)
    code = serializers.CharField(default="", allow_blank=True, max_length=MAX_CODE_LENGTH)
    name = serializers.CharField(default="", allow_blank=True, max_length=255)
    confidence = serializers.FloatField(default=1.0, min_value=0, max_value=1)

    def validate(self, attrs: dict[str, Any]) -> Any:
        return Statement(**attrs)


class NewCheckSerializer(serializers.Serializer):
    post = serializers.IntegerField(min_value=1, max_value=LARGEST_ID)
    seen = CheckedStatementSerializer(default=None, allow_null=True, help_text="Null adds a statement that was missed.")
    right = CheckedStatementSerializer(allow_null=True, help_text="Null rejects the one that was seen.")
    concept = serializers.CharField(
        default=None, allow_blank=True, help_text="A code or a name for the right one. Blank leaves it uncoded."
    )
    version = serializers.IntegerField(min_value=0, default=0, help_text=_VERSION)


class CheckSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="check.pk")
    post = serializers.IntegerField(source="check.post_id")
    key = serializers.CharField(source="check.post.key")
    verb = serializers.CharField(help_text="confirmed, changed, rejected or added")
    seen = CheckedStatementSerializer(source="check.seen", allow_null=True)
    right = CheckedStatementSerializer(source="check.right", allow_null=True)
    by = serializers.CharField(source="check.by")
    created = serializers.DateTimeField(source="check.created")
    undone_by = serializers.CharField(source="check.undone_by")
    overruled = serializers.BooleanField(help_text="People have since labelled all the post's statements.")


class WantedItemsSerializer(serializers.Serializer):
    count = serializers.IntegerField(min_value=1, max_value=MOST_ITEMS, default=1)
    below = serializers.BooleanField(default=False, help_text="Go on into the statements below the counting threshold.")
    skip = serializers.ListField(
        child=serializers.CharField(), max_length=1000, default=list, help_text="The keys of items to pass over."
    )


class _PostDrugSerializer(serializers.Serializer):
    drug = serializers.CharField(source="read_as")
    drug_start = serializers.IntegerField(allow_null=True)
    drug_end = serializers.IntegerField(allow_null=True)
    counted_as = serializers.CharField(source="drug")


class _OtherStatementSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    drug = serializers.CharField()
    kind = serializers.CharField()
    confirmed = serializers.BooleanField()


class QueueItemSerializer(serializers.Serializer):
    key = serializers.CharField()
    post = serializers.IntegerField(source="shown.post.pk")
    post_key = serializers.CharField(source="shown.post.key")
    text = serializers.CharField(source="shown.post.text")
    parent = serializers.CharField(source="shown.parent", help_text="The post that it replies to.")  # type: ignore[assignment]
    statement = CheckedStatementSerializer(source="said.mention.statement", help_text="Send it back as `seen`.")
    sentence_start = serializers.IntegerField(source="said.sentence_start")
    sentence_end = serializers.IntegerField(source="said.sentence_end")
    counted_as = serializers.CharField(source="said.case.drug", help_text="Its drug, after the curators' merges.")
    drug_from = serializers.ChoiceField(list(DRUG_SOURCES), source="said.case.drug_from")
    phrase = serializers.CharField(source="said.mention.phrase")
    phrase_version = serializers.IntegerField(help_text="Send it to recode the phrase.")
    concept = serializers.CharField(source="said.case.concept")
    serious = serializers.BooleanField(source="said.mention.serious")
    counted = serializers.BooleanField(source="said.mention.counted")
    drugs = _PostDrugSerializer(many=True, help_text="All that the post is about.")
    others = _OtherStatementSerializer(many=True, help_text="The post's other counted statements.")


class QueueBatchSerializer(serializers.Serializer):
    items = QueueItemSerializer(many=True)
    left = serializers.IntegerField(help_text="The unchecked statements that are counted.")
    left_below = serializers.IntegerField(help_text="The unchecked statements below the counting threshold.")


class RecodingSerializer(serializers.Serializer):
    phrase = serializers.CharField(max_length=MAX_PHRASE_LENGTH)
    concept = serializers.CharField(
        allow_blank=True, allow_null=True, help_text="A code or a name. Blank leaves it uncoded, and null to the coder."
    )
    version = serializers.IntegerField(min_value=0, default=0, help_text="The phrase's version that you saw.")


class RecodedSerializer(serializers.Serializer):
    concept = serializers.CharField(help_text="The name under which the phrase now counts; blank if it has none.")
    version = serializers.IntegerField()
    was_decided = serializers.BooleanField(help_text="A person had decided its concept before.")


class PlaceSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0, max_value=LARGEST_INTEGER)
    end = serializers.IntegerField(min_value=0, max_value=LARGEST_INTEGER)


class StatementCorrectionSerializer(PlaceSerializer):
    kind = serializers.ChoiceField([*KINDS, DOSE, NOT_COUNTED], default=None, help_text="“none” rejects it.")
    drug = serializers.CharField(default=None, allow_blank=True, help_text="Blank unlinks it.")
    concept = serializers.CharField(default=None, allow_blank=True, help_text="A code or a name. Blank uncodes it.")
    who = serializers.ChoiceField(WHO, default=None)
    stopped = serializers.BooleanField(default=None, allow_null=True)
    version = serializers.IntegerField(min_value=0, default=None, help_text=_VERSION)
