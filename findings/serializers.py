from rest_framework import serializers

from findings.flags import MAX_SERIOUS
from medlabel.learning.rules.kinds import EFFECT_CHOICES, Kind


class LabelledBySerializer(serializers.Serializer):
    gold = serializers.IntegerField()
    model = serializers.IntegerField()
    dictionary = serializers.IntegerField()


class FindingsStatusSerializer(serializers.Serializer):
    updated = serializers.DateTimeField(allow_null=True)
    stale = serializers.BooleanField(help_text="Labels or codes have changed since, and a job is about to start.")
    job = serializers.IntegerField(allow_null=True, help_text="The job under way, or the last if it did not finish.")
    notice = serializers.CharField()
    posts = LabelledBySerializer()


class _Flagged(serializers.Serializer):
    drug = serializers.CharField(help_text="Blank for effects linked to no drug.")
    effect = serializers.CharField(help_text="A concept's name, the writer's words if it has none, or “Overall”.")
    code = serializers.CharField()
    serious = serializers.BooleanField()
    unlisted = serializers.BooleanField(help_text="SIDER knows the drug and the effect, but not together.")


class FindingSerializer(_Flagged):
    kind = serializers.CharField()
    posts = serializers.IntegerField()
    people = serializers.IntegerField(allow_null=True)
    strong = serializers.IntegerField(help_text="Posts in which an intensifier makes it strong.")
    drug_posts = serializers.IntegerField()
    organ = serializers.CharField()
    coded = serializers.BooleanField()


class SignalSerializer(_Flagged):
    a = serializers.IntegerField(help_text="The drug's posts with the side effect.")
    b = serializers.IntegerField(help_text="The drug's posts without it.")
    c = serializers.IntegerField(help_text="The comparators' posts with it.")
    d = serializers.IntegerField(help_text="The comparators' posts without it.")
    ratio = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)


class _Outcomes(serializers.Serializer):
    improved = serializers.IntegerField()
    worsened = serializers.IntegerField()
    no_effect = serializers.IntegerField()


class DrugSerializer(_Outcomes):
    drug = serializers.CharField()
    posts = serializers.IntegerField()
    people = serializers.IntegerField(allow_null=True)
    side_effect = serializers.IntegerField()


class SymptomOutcomeSerializer(_Outcomes):
    effect = serializers.CharField()
    coded = serializers.BooleanField()


class DoseSerializer(serializers.Serializer):
    dose = serializers.CharField()
    posts = serializers.IntegerField()
    side_effect = serializers.IntegerField()


class PeriodSerializer(serializers.Serializer):
    period = serializers.CharField()
    posts = serializers.IntegerField()
    side_effect = serializers.IntegerField()
    improved = serializers.IntegerField()


class HeatMapSerializer(serializers.Serializer):
    drugs = serializers.ListField(child=serializers.CharField())
    drug_posts = serializers.ListField(child=serializers.IntegerField())
    effects = serializers.ListField(child=serializers.CharField())
    posts = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))


class StatementSerializer(serializers.Serializer):
    kind = serializers.CharField(source="case.kind")
    drug = serializers.CharField(source="case.drug")
    dose = serializers.CharField(source="case.dose")
    words = serializers.CharField(source="case.words")
    concept = serializers.CharField(source="case.concept")
    code = serializers.CharField(source="case.code")
    strength = serializers.CharField(source="case.strength")
    timing = serializers.CharField(source="case.timing")
    origin = serializers.CharField(source="case.origin")
    model = serializers.CharField(source="case.model")
    start = serializers.IntegerField(source="case.start")
    end = serializers.IntegerField(source="case.end")
    sentence_start = serializers.IntegerField()
    sentence_end = serializers.IntegerField()


class EvidenceSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="post.pk")
    key = serializers.CharField(source="post.key")
    text = serializers.CharField(source="post.text")
    statements = StatementSerializer(many=True)


class PlaceSerializer(serializers.Serializer):
    start = serializers.IntegerField(min_value=0)
    end = serializers.IntegerField(min_value=0)


class StatementCorrectionSerializer(PlaceSerializer):
    kind = serializers.CharField(default=None, help_text=", ".join(kind.slug for kind in (*EFFECT_CHOICES, Kind.DOSE)))
    drug = serializers.CharField(default=None, allow_blank=True, help_text="Blank unlinks it.")
    concept = serializers.CharField(default=None, help_text="A code or a name.")


class SeriousEventsSerializer(serializers.Serializer):
    events = serializers.ListField(
        child=serializers.CharField(), max_length=MAX_SERIOUS, allow_null=True, help_text="Null restores the default."
    )
