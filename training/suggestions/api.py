from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Role
from medlabel.formats.jsonl import as_json
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.formats.records import Record
from training.registry.store import required_model
from training.tagging_process import TAGGING_PROCESS

MOST_TEXTS = 10_000


class TextsSerializer(serializers.Serializer):
    texts = serializers.ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False, max_length=MAX_POST_LENGTH),
        max_length=MOST_TEXTS,
    )


class TaggedPostSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="The text's place in the request, from 1.")
    text = serializers.CharField()
    label = serializers.ListField(child=serializers.ListField(), help_text="[start, end, class]")  # type: ignore[assignment]
    origin = serializers.CharField()
    concepts = serializers.ListField(
        child=serializers.ListField(), required=False, help_text="[start, end, code, name]"
    )
    side_effect = serializers.IntegerField(required=False, help_text="0 or 1, if the model has a filter.")


class TaggedPostsSerializer(serializers.Serializer):
    posts = TaggedPostSerializer(many=True)


class Tagging(ProjectView):
    role = Role.CURATOR  # an annotator could use it to see suggestions for a post that is labelled blind

    @extend_schema(request=TextsSerializer, responses=TaggedPostsSerializer)
    def post(self, request: Request) -> Response:
        """Tag texts with the current model, as `medlabel tag` does. Nothing is stored."""
        texts = validated(TextsSerializer, request.data)["texts"]
        required_model(self.project)
        posts = [Record(str(number), text) for number, text in enumerate(texts, 1)]
        return Response({"posts": [as_json(post) for post in TAGGING_PROCESS.tag(self.project.pk, posts)]})
