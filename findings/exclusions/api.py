from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.integers import LARGEST_ID
from annotate.jobs.api import JobSerializer
from annotate.models import Role
from findings.exclusions.decisions import exclude_posts, undo_exclusion, undo_reason
from findings.exclusions.language import start_search, undecided_posts
from findings.scope.models import ForeignPost, PostExclusion

_VERSION = "The id of the latest exclusion that you have seen."


class ExclusionSerializer(serializers.ModelSerializer):
    key = serializers.CharField(source="post.key", help_text="The post's id in your file.")

    class Meta:
        model = PostExclusion
        fields = ["id", "post", "key", "reason", "by", "created", "undone_by", "undone"]


class NewExclusionSerializer(serializers.Serializer):
    posts = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=LARGEST_ID), max_length=100_000)
    reason = serializers.CharField()
    version = serializers.IntegerField(default=0, help_text=_VERSION)


class ExclusionReasonSerializer(serializers.Serializer):
    reason = serializers.CharField()
    version = serializers.IntegerField(min_value=0, max_value=LARGEST_ID, help_text=_VERSION)


class ChangedPostsSerializer(serializers.Serializer):
    changed = serializers.IntegerField(help_text="Posts, with their copies.")


class ForeignPostSerializer(serializers.ModelSerializer):
    key = serializers.CharField(source="post.key")

    class Meta:
        model = ForeignPost
        fields = ["post", "key", "language"]


class Exclusions(ProjectView, ListAPIView):
    """The posts that curators have left out of the findings, newest first, with those that were taken back."""

    role = Role.CURATOR
    serializer_class = ExclusionSerializer
    queryset = PostExclusion.objects.none()

    def get_queryset(self) -> QuerySet[PostExclusion]:
        return self.project.post_exclusions.select_related("post").order_by("-pk")

    @extend_schema(request=NewExclusionSerializer, responses=ChangedPostsSerializer)
    def post(self, request: Request) -> Response:
        """Exclude posts. 409 if someone has decided otherwise of one since `version`."""
        asked = validated(NewExclusionSerializer, request.data)
        changed = exclude_posts(self.project, asked["posts"], asked["reason"], self.member.name, asked["version"])
        return Response({"changed": changed})


class UndoExclusion(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=None, responses=ChangedPostsSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Count a post again."""
        exclusion = get_object_or_404(PostExclusion, project=self.project, pk=pk)
        return Response({"changed": undo_exclusion(exclusion, self.member.name)})


class UndoReason(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=ExclusionReasonSerializer, responses=ChangedPostsSerializer)
    def post(self, request: Request) -> Response:
        """Count all the posts again that were excluded for one reason."""
        asked = validated(ExclusionReasonSerializer, request.data)
        return Response({"changed": undo_reason(self.project, asked["reason"], self.member.name, asked["version"])})


class Languages(ProjectView, ListAPIView):
    """The posts that seem not to be in English, and that no curator has decided on."""

    role = Role.CURATOR
    serializer_class = ForeignPostSerializer
    queryset = ForeignPost.objects.none()

    def get_queryset(self) -> QuerySet[ForeignPost]:
        return undecided_posts(self.project)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Look for such posts. This excludes nothing."""
        return Response(JobSerializer(start_search(self.project, self.member.name)).data, status=202)
