from dataclasses import replace

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.blind import hidden_texts
from annotate.models import Role
from medlabel.formats.jsonl import as_json
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.formats.records import Record
from training.tagging_process import TAGGING_PROCESS

MOST_TEXTS = 10_000
_WITHHELD = {
    "label": [],
    "statements": [],
    "origin": "model",
    "notice": "Two people label this post without seeing each other’s work, so it has no suggestions yet.",
}


class TextsSerializer(serializers.Serializer):
    texts = serializers.ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False, max_length=MAX_POST_LENGTH),
        max_length=MOST_TEXTS,
    )
    statements = serializers.BooleanField(default=True, help_text="False leaves them out, which is far quicker.")


class TaggedPostSerializer(serializers.Serializer):
    id = serializers.CharField(help_text="The text's place in the request, from 1.")
    text = serializers.CharField()
    label = serializers.ListField(child=serializers.ListField(), help_text="[start, end, class]")  # type: ignore[assignment]
    origin = serializers.CharField()
    concepts = serializers.ListField(
        child=serializers.ListField(), required=False, help_text="[start, end, code, name]"
    )
    statements = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        help_text="Those that count, each with its start, end, drug, kind and confidence.",
    )
    side_effect = serializers.IntegerField(required=False, help_text="0 or 1, if the model has a filter.")
    notice = serializers.CharField(required=False, help_text="Why the text has no labels, if they are withheld.")


class TaggedPostsSerializer(serializers.Serializer):
    posts = TaggedPostSerializer(many=True)


class Tagging(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=TextsSerializer, responses=TaggedPostsSerializer)
    def post(self, request: Request) -> Response:
        """Tag texts with the model and the reader in use, as `medlabel tag` does. Nothing is stored."""
        given = validated(TextsSerializer, request.data)
        texts = given["texts"]
        blind = hidden_texts(self.member, {*texts, *map(str.strip, texts)})
        posts = [Record(str(number), text) for number, text in enumerate(texts, 1)]
        shown = [post for post in posts if blind.isdisjoint([post.text, post.text.strip()])]
        tagged = TAGGING_PROCESS.call(
            "training.suggestions.project_model.tag_in_project", self.project.pk, shown, statements=given["statements"]
        )
        found = {post.id: as_json(post if given["statements"] else replace(post, statements=None)) for post in tagged}
        return Response({"posts": [found.get(post.id) or as_json(post) | _WITHHELD for post in posts]})
