from collections.abc import Iterator

import orjson
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.downloads import download
from annotate.jobs.api import JobSerializer
from annotate.models import Job, Role
from findings.audits.models import Audit
from findings.audits.samples import MAX_SIZE, USUAL_SIZE, extend_audit, request_audit, sampled_posts, set_withdrawn
from findings.audits.summary import summary_of


class EstimateSerializer(serializers.Serializer):
    """These keys are present once an audit has read some of the drug's posts."""

    estimate = serializers.IntegerField(required=False, help_text="The posts of the frame that report it.")
    low = serializers.IntegerField(required=False, help_text="The lower end of its 95% interval.")
    high = serializers.IntegerField(required=False)
    share = serializers.FloatField(required=False, help_text="The estimate as a share of the frame.")
    share_low = serializers.FloatField(required=False)
    share_high = serializers.FloatField(required=False)
    frame = serializers.IntegerField(required=False, help_text="The posts that were about the drug at the draw.")
    audit = serializers.IntegerField(required=False)
    exact = serializers.BooleanField(required=False, help_text="People have read all of the frame.")


class AuditedFindingSerializer(EstimateSerializer):
    drug = serializers.CharField()
    effect = serializers.CharField()
    kind = serializers.CharField()
    posts = serializers.IntegerField()
    confirmed = serializers.IntegerField()
    more_posts = serializers.IntegerField(help_text="How many more to read, to halve its interval.")


class MeasuredShareSerializer(serializers.Serializer):
    value = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()


class AuditAccuracySerializer(serializers.Serializer):
    posts = serializers.IntegerField()
    checks = serializers.IntegerField(help_text="The checks that had corrected the model in those posts by the draw.")
    counted = serializers.IntegerField(help_text="The findings that were counted in those posts at the draw.")
    true = serializers.IntegerField(help_text="The findings that people found in them.")
    precision = MeasuredShareSerializer(allow_null=True)
    recall = MeasuredShareSerializer(allow_null=True)


class AuditSerializer(serializers.ModelSerializer):
    class Meta:
        model = Audit
        fields = [
            *("id", "drug", "members", "seed", "frame_size", "size", "reader", "by", "created", "withdrawn"),
            *("history", "reading_list"),
        ]


class AuditSummarySerializer(serializers.Serializer):
    audit = AuditSerializer()
    read = serializers.IntegerField(help_text="The read start of the random order, which the estimates use.")
    unread = serializers.IntegerField()
    read_out_of_turn = serializers.IntegerField(help_text="These wait for `first_unread`.")
    first_unread = serializers.IntegerField(allow_null=True)
    read_before = serializers.IntegerField(help_text="Posts of the frame that were read before the draw.")
    removed = serializers.IntegerField(help_text="Posts of the frame that have been erased or excluded since.")
    outside = serializers.IntegerField(help_text="Posts that a frame drawn now would add.")
    replaced = serializers.BooleanField(help_text="There is a newer audit of the same drug.")
    accuracy = AuditAccuracySerializer()
    findings = AuditedFindingSerializer(many=True)
    more_posts = serializers.IntegerField(allow_null=True, help_text="To halve a typical interval.")


class DrawSerializer(serializers.Serializer):
    drug = serializers.CharField(default="", allow_blank=True, help_text="A drug or group; blank for the project.")
    posts = serializers.IntegerField(default=USUAL_SIZE, help_text="The whole sample, with any drawn before.")
    seed = serializers.IntegerField(default=None, allow_null=True, help_text="A new seed starts a new audit.")


class AuditChangeSerializer(serializers.Serializer):
    posts = serializers.IntegerField(required=False, help_text="The whole sample, with those drawn before.")
    withdrawn = serializers.BooleanField(required=False)


def sample_lines(audit: Audit, most: int = MAX_SIZE) -> Iterator[bytes]:
    return (orjson.dumps({"id": post.key, "text": post.text}) + b"\n" for post in sampled_posts(audit, most))


def sample_download(audit: Audit) -> StreamingHttpResponse:
    return download(sample_lines(audit), f"audit-{audit.pk}.jsonl", "application/jsonl")


class Audits(ProjectView, ListAPIView):
    """The project's audits, newest first."""

    role = Role.CURATOR
    serializer_class = AuditSerializer
    queryset = Audit.objects.none()

    def get_queryset(self) -> QuerySet[Audit]:
        return self.project.audits.order_by("-pk")

    @extend_schema(request=DrawSerializer, responses={200: AuditSerializer, 202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Draw a sample, or extend that drug's. A repeat does nothing.

        A new frame of more than 5,000 posts is drawn by a job, whose result names the `audit`.
        """
        drawn = request_audit(self.project, by=self.member.name, **validated(DrawSerializer, request.data))
        if isinstance(drawn, Job):
            return Response(JobSerializer(drawn).data, status=202)
        return Response(AuditSerializer(drawn).data)


class AuditDetail(ProjectView):
    role = Role.CURATOR
    serializer_class = AuditSummarySerializer

    def get(self, request: Request, pk: int) -> Response:
        """How far the sample is read, the counts' accuracy on it, and the estimates of the commonest findings."""
        return Response(AuditSummarySerializer(summary_of(get_object_or_404(self.project.audits, pk=pk))).data)

    @extend_schema(request=AuditChangeSerializer, responses=AuditSerializer)
    def patch(self, request: Request, pk: int) -> Response:
        """Draw more of its posts, withdraw it or restore it."""
        audit, asked = get_object_or_404(self.project.audits, pk=pk), validated(AuditChangeSerializer, request.data)
        if "posts" in asked:
            extend_audit(audit, asked["posts"], self.member.name)
        if "withdrawn" in asked:
            set_withdrawn(audit, asked["withdrawn"], self.member.name)
        return Response(AuditSerializer(audit).data)


class AuditSample(ProjectView):
    role = Role.CURATOR

    @extend_schema(responses={(200, "application/jsonl"): OpenApiTypes.STR})
    def get(self, request: Request, pk: int) -> StreamingHttpResponse:
        """The sampled posts in the order in which to read them, as lines of `id` and `text`."""
        return sample_download(get_object_or_404(self.project.audits, pk=pk))
