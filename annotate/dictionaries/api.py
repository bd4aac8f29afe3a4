"""The dictionaries' endpoints."""

from dataclasses import asdict

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.dictionaries.changes import add_terms, dictionary_version, move_terms, remove_terms, term_history
from annotate.dictionaries.search import Listing, spelt, summaries
from annotate.dictionaries.store import dictionary_of
from annotate.dictionaries.views import dictionary_download
from annotate.models import Role, TermChange

MAX_TERMS_A_CALL = 10_000
_VERSION = "Of the dictionaries that you saw. 409 if someone has changed one of these terms since."
_LABEL = "A class of the project, or a UMLS group."


class DictionarySerializer(serializers.Serializer):
    label = serializers.CharField(help_text=_LABEL)  # type: ignore[assignment]
    name = serializers.CharField()
    terms = serializers.IntegerField()
    version = serializers.IntegerField(help_text="Of all the dictionaries, to send with a change.")


class DictionaryTermSerializer(serializers.Serializer):
    term = serializers.CharField()
    label = serializers.CharField(help_text=_LABEL)  # type: ignore[assignment]
    source = serializers.CharField(help_text="“starter”, or the file or person that added it.")  # type: ignore[assignment]


class DictionaryQuery(serializers.Serializer):
    q = serializers.CharField(default="", allow_blank=True, help_text="Only the terms that contain this.")


class DictionaryTermsQuery(DictionaryQuery):
    label = serializers.CharField(help_text=_LABEL)  # type: ignore[assignment]
    removed = serializers.BooleanField(default=False, help_text="The terms that were removed, instead.")


class DictionaryChangeSerializer(serializers.Serializer):
    action = serializers.ChoiceField(["add", "remove", "move"], default="add")
    label = serializers.CharField(help_text=_LABEL)  # type: ignore[assignment]
    terms = serializers.ListField(child=serializers.CharField(), allow_empty=False, max_length=MAX_TERMS_A_CALL)
    to = serializers.CharField(help_text=_LABEL, required=False)
    version = serializers.IntegerField(default=None, allow_null=True, min_value=0, help_text=_VERSION)

    def validate(self, data: dict) -> dict:
        if data["action"] == "move" and "to" not in data:
            raise serializers.ValidationError({"to": "Say which dictionary the terms move to."})
        return data


class DictionaryChangedSerializer(serializers.Serializer):
    changed = serializers.ListField(child=serializers.CharField())
    version = serializers.IntegerField()


class DictionaryChoice(serializers.Serializer):
    label = serializers.CharField(help_text=_LABEL, required=False, allow_blank=True)  # type: ignore[assignment]


class TermChangeSerializer(serializers.ModelSerializer):
    term = serializers.CharField(source="text")

    class Meta:
        model = TermChange
        fields = ["id", "action", "label", "term", "to", "by", "created"]


class DictionaryList(ProjectView):
    pagination_class = None

    @extend_schema(parameters=[DictionaryQuery], responses=DictionarySerializer(many=True))
    def get(self, request: Request) -> Response:
        """Each dictionary with its number of terms."""
        version = dictionary_version(self.project)
        found = summaries(self.project, validated(DictionaryQuery, request.query_params)["q"])
        return Response([{**asdict(summary), "version": version} for summary in found])


class Terms(ProjectView):
    write_role = Role.CURATOR

    @extend_schema(parameters=[DictionaryTermsQuery], responses=DictionaryTermSerializer(many=True))
    def get(self, request: Request) -> Response:
        """One dictionary's terms: the project's own, then the starter's."""
        asked = validated(DictionaryTermsQuery, request.query_params)
        listing = Listing(self.project, dictionary_of(self.project, asked["label"]), asked["q"], asked["removed"])
        page = self.paginate_queryset(listing)  # type: ignore[arg-type]
        return self.get_paginated_response(DictionaryTermSerializer(page, many=True).data)

    @extend_schema(request=DictionaryChangeSerializer, responses=DictionaryChangedSerializer)
    def post(self, request: Request) -> Response:
        """Add, remove or move terms. The answer lists those for which something changed."""
        asked = validated(DictionaryChangeSerializer, request.data)
        project, terms, signed = self.project, asked["terms"], {"by": self.member.name, "version": asked["version"]}
        label = dictionary_of(project, asked["label"])
        if asked["action"] == "remove":
            changed = remove_terms(project, label, terms, **signed)
        elif asked["action"] == "move":
            changed = move_terms(project, label, terms, dictionary_of(project, asked["to"]), **signed)
        else:
            changed = add_terms(project, label, terms, **signed)
        return Response({"changed": [spelt(text) for text in changed], "version": dictionary_version(project)})


class History(ProjectView, ListAPIView):
    """What people have added, removed and moved, the latest first. The first id is the dictionaries' version."""

    role = Role.CURATOR
    serializer_class = TermChangeSerializer
    queryset = TermChange.objects.none()

    def get_queryset(self) -> QuerySet[TermChange]:
        return term_history(self.project)


class Export(ProjectView):
    role = Role.CURATOR

    @extend_schema(parameters=[DictionaryChoice], responses={(200, "text/csv"): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """One dictionary, or all of them, as CSV."""
        return dictionary_download(self.project, validated(DictionaryChoice, request.query_params).get("label", ""))
