from typing import Any

from rest_framework import serializers

from annotate.integers import LARGEST_ID
from findings.audits.api import EstimateSerializer
from findings.counts.evidence import DRUG_SOURCES
from findings.mentions.serious import MAX_SERIOUS


def _confirmed(name: str) -> Any:
    return serializers.IntegerField(help_text=f"The part of `{name}` that a person has confirmed.")


class LabelledBySerializer(serializers.Serializer):
    gold = serializers.IntegerField(help_text="People labelled their effects or statements.")
    model = serializers.IntegerField()
    dictionary = serializers.IntegerField(help_text="Always 0, since a reader reads every post.")


class StatementCountsSerializer(serializers.Serializer):
    counted = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    unchecked = serializers.IntegerField()


class FindingsStatusSerializer(serializers.Serializer):
    updated = serializers.DateTimeField(allow_null=True)
    reader = serializers.CharField(help_text="It read all the posts.")
    newer = serializers.CharField(help_text="What an update would read them with, if that differs.")
    stale = serializers.BooleanField(help_text="Posts or codes have changed since, and a job is about to start.")
    job = serializers.IntegerField(allow_null=True, help_text="The job under way, or the last if it did not finish.")
    notice = serializers.CharField()
    posts = LabelledBySerializer()
    statements = StatementCountsSerializer()
    splits = serializers.ListField(child=serializers.CharField(), help_text="What `split` can be.")


class _Row(serializers.Serializer):
    confirmed = _confirmed("posts")
    status = serializers.CharField(help_text="unchecked, partly confirmed or confirmed")
    split = serializers.CharField(required=False, help_text="Under a split, the value that the row is for.")


class _Flagged(_Row):
    drug = serializers.CharField(help_text="Blank for effects linked to no drug.")
    effect = serializers.CharField(help_text="A concept's name, the writer's words if it has none, or “Overall”.")
    code = serializers.CharField()
    people = serializers.IntegerField(allow_null=True)
    serious = serializers.BooleanField()
    unlisted = serializers.BooleanField(help_text="SIDER knows the drug and the effect, but not together.")


class FindingSerializer(_Flagged, EstimateSerializer):
    kind = serializers.CharField()
    posts = serializers.IntegerField()
    strong = serializers.IntegerField(help_text="Posts in which an intensifier makes it strong.")
    confirmed_people = _confirmed("people")
    confirmed_strong = _confirmed("strong")
    drug_posts = serializers.IntegerField()
    organ = serializers.CharField()
    coded = serializers.BooleanField()


class SignalSerializer(_Flagged):
    a = serializers.IntegerField(help_text="The drug's posts with the side effect.")
    b = serializers.IntegerField(help_text="The drug's posts without it.")
    c = serializers.IntegerField(help_text="The comparators' posts with it.")
    d = serializers.IntegerField(help_text="The comparators' posts without it.")
    confirmed = _confirmed("a")
    ratio = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    checked = serializers.BooleanField(help_text="Audits cover both sides, and the ratio is that of the estimates.")
    signal = serializers.BooleanField(help_text="Checked, above 1, and with a `q` of at most 0.05.")
    q = serializers.FloatField(allow_null=True, help_text="The false discovery rate, from three confirmed posts up.")
    estimated_a = serializers.IntegerField(allow_null=True)
    estimated_b = serializers.IntegerField(allow_null=True)
    estimated_c = serializers.IntegerField(allow_null=True)
    estimated_d = serializers.IntegerField(allow_null=True)


class _Outcomes(_Row):
    posts = serializers.IntegerField()
    improved = serializers.IntegerField()
    worsened = serializers.IntegerField()
    no_effect = serializers.IntegerField()
    confirmed_improved = _confirmed("improved")
    confirmed_worsened = _confirmed("worsened")
    confirmed_no_effect = _confirmed("no_effect")
    estimates = serializers.DictField(child=EstimateSerializer(), required=False, help_text="After an audit, by kind.")


class DrugFindingsSerializer(_Outcomes):
    drug = serializers.CharField()
    people = serializers.IntegerField(allow_null=True)
    side_effect = serializers.IntegerField()
    stopped = serializers.IntegerField(help_text="Posts that say what it was stopped or switched for.")
    confirmed_people = _confirmed("people")
    confirmed_side_effect = _confirmed("side_effect")
    confirmed_stopped = _confirmed("stopped")


class SymptomOutcomeSerializer(_Outcomes):
    effect = serializers.CharField()
    coded = serializers.BooleanField()


class DoseSerializer(_Row):
    dose = serializers.CharField()
    posts = serializers.IntegerField()
    side_effect = serializers.IntegerField()
    confirmed_side_effect = _confirmed("side_effect")


class PeriodSerializer(_Row):
    period = serializers.CharField()
    posts = serializers.IntegerField()
    side_effect = serializers.IntegerField()
    improved = serializers.IntegerField()
    confirmed_side_effect = _confirmed("side_effect")
    confirmed_improved = _confirmed("improved")


class HeatMapSerializer(serializers.Serializer):
    drugs = serializers.ListField(child=serializers.CharField())
    drug_posts = serializers.ListField(child=serializers.IntegerField())
    effects = serializers.ListField(child=serializers.CharField())
    uncoded = serializers.ListField(child=serializers.CharField())
    posts = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))
    confirmed = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))


class MentionSerializer(serializers.Serializer):
    kind = serializers.CharField(source="case.kind")
    drug = serializers.CharField(source="case.drug")
    drug_from = serializers.ChoiceField(list(DRUG_SOURCES), source="case.drug_from")
    dose = serializers.CharField(source="case.dose")
    words = serializers.CharField(source="case.words")
    concept = serializers.CharField(source="case.concept")
    code = serializers.CharField(source="case.code")
    strength = serializers.CharField(source="case.strength")
    timing = serializers.CharField(source="case.timing")
    who = serializers.CharField(source="case.who")
    stopped = serializers.BooleanField(source="case.stopped")
    origin = serializers.CharField(source="case.origin", help_text="gold, corrected (a check) or model")
    model = serializers.CharField(source="case.model")
    status = serializers.CharField(source="case.status", help_text="confirmed or unchecked")
    version = serializers.IntegerField(source="mention.version", help_text="Send it with a correction.")
    start = serializers.IntegerField(source="case.start")
    end = serializers.IntegerField(source="case.end")
    sentence_start = serializers.IntegerField()
    sentence_end = serializers.IntegerField()


class EvidenceSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="post.pk")
    key = serializers.CharField(source="post.key")
    text = serializers.CharField(source="post.text")
    parent = serializers.CharField(help_text="The text of the post that it replies to.")  # type: ignore[assignment]
    statements = MentionSerializer(many=True)


class MovedCountSerializer(serializers.Serializer):
    earlier_reader = serializers.CharField()
    drug = serializers.CharField()
    effect = serializers.CharField()
    kind = serializers.CharField()
    before = serializers.IntegerField(help_text="Posts.")
    after = serializers.IntegerField()


class DroppedReportSerializer(MovedCountSerializer):
    post = serializers.IntegerField(source="post_id")
    start = serializers.IntegerField(source="report.start")
    end = serializers.IntegerField(source="report.end")


class ChangesSerializer(serializers.Serializer):
    moved = MovedCountSerializer(many=True)
    dropped = DroppedReportSerializer(many=True, help_text="Serious reports that are no longer counted.")
    last = serializers.IntegerField(help_text="Send it to dismiss these.")


class LastChangeSerializer(serializers.Serializer):
    last = serializers.IntegerField(min_value=0, max_value=LARGEST_ID)


class SeriousEventsSerializer(serializers.Serializer):
    events = serializers.ListField(
        child=serializers.CharField(), max_length=MAX_SERIOUS, allow_null=True, help_text="Null restores the default."
    )
    version = serializers.IntegerField(default=None, help_text="The version that you saw. If it is stale, 409.")
