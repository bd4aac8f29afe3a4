from rest_framework import serializers

from training.registry.models import TrainedModel


class ModelSerializer(serializers.ModelSerializer):
    name = serializers.CharField(read_only=True)

    class Meta:
        model = TrainedModel
        ref_name = "TrainedModel"
        fields = [
            *("id", "number", "name", "created", "automatic", "method", "tagger", "filter"),
            *("labelled", "f1", "verdict", "current", "pinned"),
        ]


class ModelDetailSerializer(ModelSerializer):
    class Meta(ModelSerializer.Meta):
        ref_name = "TrainedModelDetail"
        fields = [*ModelSerializer.Meta.fields, "report"]
