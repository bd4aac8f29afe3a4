from rest_framework import serializers

from annotate.models import Job
from medlabel.learning.reader.examples import READERS
from medlabel.learning.selftraining.options import FILTERS, TAGGERS, TEACHERS
from medlabel.learning.selftraining.settings import METHODS
from training.registry.api import ModelSerializer, ReaderSerializer
from training.runs.models import Round


class RunOptionsSerializer(serializers.Serializer):
    method = serializers.ChoiceField(list(METHODS), default="default")
    rounds = serializers.IntegerField(default=None, allow_null=True, help_text="By default the method decides.")
    tagger = serializers.ChoiceField(TAGGERS, default="crf")
    teacher = serializers.ChoiceField(TEACHERS, default="", allow_blank=True)
    encoder = serializers.CharField(default="", allow_blank=True, max_length=255)
    seeds = serializers.IntegerField(default=1)
    filter = serializers.ChoiceField(FILTERS, default="", allow_blank=True)
    reader = serializers.ChoiceField(READERS, default="", allow_blank=True, help_text="By default the kind in use.")


class RoundSerializer(serializers.ModelSerializer):
    round = serializers.IntegerField(source="number")
    notes = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Round
        exclude = ["id", "run", "number"]


class RunSerializer(serializers.ModelSerializer):
    options = RunOptionsSerializer(source="params")
    rounds = RoundSerializer(many=True)
    model = ModelSerializer(source="trained_model", allow_null=True)
    reader = ReaderSerializer(source="trained_reader", allow_null=True)

    class Meta:
        model = Job
        fields = [
            *("id", "status", "progress", "message", "started_by", "created", "ended"),
            *("options", "rounds", "model", "reader"),
        ]
