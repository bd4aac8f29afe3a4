from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.jobs.api import JobSerializer
from annotate.models import Role
from training.language_model.start import standing_of, start_reading


class LanguageModelFailureSerializer(serializers.Serializer):
    reason = serializers.CharField()
    posts = serializers.IntegerField()
    tried_again = serializers.BooleanField(help_text="Whether the next job sends these posts again.")


class LanguageModelSerializer(serializers.Serializer):
    host = serializers.CharField(help_text="Where the posts would go.")
    model = serializers.CharField()
    read = serializers.IntegerField()
    unread = serializers.IntegerField()
    failures = LanguageModelFailureSerializer(many=True)
    comparison = serializers.DictField(allow_null=True, help_text="Its score on gold beside the local reader's.")
    job = JobSerializer(allow_null=True, help_text="The latest.")


class LanguageModelJobSerializer(serializers.Serializer):
    posts = serializers.IntegerField(min_value=1, max_value=10**9, help_text="The most posts to send.")
    again = serializers.BooleanField(default=False, help_text="Also send those whose reply could not be used.")
    host = serializers.CharField(required=False, help_text="If given, nothing is sent unless this is the site's host.")


class LanguageModelView(ProjectView):
    role, write_role = Role.CURATOR, Role.MANAGER
    serializer_class = LanguageModelSerializer

    def get(self, request: Request) -> Response:
        """The site's language model and what it has read here. The answer is 400 if the site has none."""
        return Response(LanguageModelSerializer(standing_of(self.project)).data)

    @extend_schema(request=LanguageModelJobSerializer, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Send posts to the language model. While it is reading this project already, the answer is 409."""
        job = start_reading(self.project, by=self.member.name, **validated(LanguageModelJobSerializer, request.data))
        return Response(JobSerializer(job).data, status=202)
