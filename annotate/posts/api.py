from dataclasses import asdict
from typing import Any

from django import forms
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView
from annotate.posts.progress import annotator_progress, post_counts
from annotate.posts.search import Filters, Found, find_posts, shown_to
from annotate.posts.views import found_or_404

FILTERS = [
    OpenApiParameter(
        name,
        description=str(field.help_text),
        enum=[key for key, _ in field.choices if key] if isinstance(field, forms.ChoiceField) else None,  # type: ignore[union-attr, misc]
    )
    for name, field in Filters.base_fields.items()
]
FOR_CURATORS = ("drug", "date", "source", "extra", "mistake")


class PostSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="post.pk")
    key = serializers.CharField(source="post.key", help_text="The id in the imported file.")
    text = serializers.CharField(source="post.text")
    state = serializers.CharField(source="post.state")
    duplicate = serializers.BooleanField(source="post.duplicate")
    annotators = serializers.ListField(child=serializers.CharField())
    blind = serializers.BooleanField(help_text="Its labels are hidden from you until you have finished it.")
    gold = serializers.SerializerMethodField()
    statements = serializers.SerializerMethodField(help_text="Those of its gold. Null if the gold does not cover them.")
    parent_text = serializers.CharField(source="parent", allow_null=True, help_text="Of the post that it replies to.")
    unfinished = serializers.SerializerMethodField(help_text="You changed its labels and did not finish.")
    side_effect = serializers.FloatField(source="suggestion.side_effect", allow_null=True)
    mistake = serializers.FloatField(source="suggestion.mistake", allow_null=True, required=False)
    drug = serializers.CharField(source="post.drug", required=False)
    date = serializers.DateField(source="post.date", allow_null=True, required=False)
    source = serializers.CharField(source="post.source", required=False)  # type: ignore[assignment]
    extra = serializers.JSONField(source="post.extra", allow_null=True, required=False)

    def get_gold(self, found: Found) -> list[dict] | None:
        return None if found.gold is None else [span.as_json() for span in found.gold]

    def get_statements(self, found: Found) -> list[dict] | None:
        return None if found.statements is None else [each.as_json() for each in found.statements]

    def get_unfinished(self, found: Found) -> bool:
        return found.unfinished is not None

    def to_representation(self, found: Found) -> dict[str, Any]:
        hidden = () if self.context["view"].member.curates else FOR_CURATORS
        return {name: value for name, value in super().to_representation(found).items() if name not in hidden}


class Posts(ProjectView):
    serializer_class = PostSerializer

    @extend_schema(operation_id="projects_posts_list", parameters=FILTERS, responses=PostSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Search and filter the posts. Only curators get the columns of the imported file."""
        ids = self.paginate_queryset(find_posts(self.member, request.query_params))
        return self.get_paginated_response(self.get_serializer(shown_to(self.member, ids or ()), many=True).data)


class PostDetail(ProjectView):
    serializer_class = PostSerializer

    def get(self, request: Request, pk: int) -> Response:
        """One post, with its gold."""
        return Response(self.get_serializer(found_or_404(self.member, pk)).data)


class Progress(ProjectView):
    @extend_schema(
        responses=inline_serializer(
            "Progress",
            {
                "posts": serializers.DictField(child=serializers.IntegerField()),
                "annotators": serializers.ListField(child=serializers.DictField()),
            },
        )
    )
    def get(self, request: Request) -> Response:
        """How many posts are in each state, and what each annotator has done."""
        annotators = [asdict(entry) for entry in annotator_progress(self.member)]
        return Response({"posts": asdict(post_counts(self.project)), "annotators": annotators})
