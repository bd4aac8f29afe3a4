from typing import Any
from urllib.parse import unquote

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.decorators import method_decorator
from django.views.decorators.gzip import gzip_page
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.generics import ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.labelling import serializers as shapes
from annotate.labelling.adjudication import adjudication_data, next_dispute, require_sight, take_version
from annotate.labelling.editor_payload import find_post, open_post
from annotate.labelling.flags import flag_post, resolve_flag, visible_flags
from annotate.labelling.guidelines import set_guidelines
from annotate.labelling.history import post_history, restore_version
from annotate.labelling.next_post import next_post
from annotate.labelling.save import Stale, save_annotation
from annotate.labelling.terms import add_to_dictionary, concept_choices
from annotate.models import Annotation, Flag, Post, ReadingList, Role
from annotate.project_history import project_version

# Building a serializer takes as long as using it, and these are used for every post.
_SAVE, _SETTLE, _NEXT = shapes.SaveSerializer(), shapes.SettleSerializer(), shapes.NextSerializer()

SAVED = {200: shapes.SavedSerializer, 409: shapes.StaleSerializer}


class SomeoneElse(Exception):
    """The request came from a page that was opened by another person than the one who is signed in now."""


class EditorView(ProjectView):
    """The editor names its user in each call, so a tab that outlives a sign-out shows nobody else's work."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require_user(unquote(request.headers.get("X-Annotator", "")))

    def require_user(self, name: str) -> None:
        if name and name != self.member.name:
            raise SomeoneElse

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, SomeoneElse):
            return Response({"detail": "This is someone else’s work.", "sign_in": True}, status=403)
        if isinstance(error, Stale):
            return Response({"detail": str(error), "version": error.version, "basis": error.basis, "by": error.by}, 409)
        return super().handle_exception(error)

    def save(self, post: Post, sent: dict[str, Any], adjudicated: bool) -> Response:
        self.require_user(sent.pop("annotator", ""))
        return _saved(save_annotation(self.member, post, adjudicated=adjudicated, **sent))

    def reading_list(self, pk: int | None) -> ReadingList | None:
        return None if pk is None else get_object_or_404(self.project.reading_lists, pk=pk)


def _saved(annotation: Annotation) -> Response:
    return Response({"id": annotation.post_id, "version": annotation.version, "status": annotation.status})


@method_decorator(gzip_page, "dispatch")
class Next(EditorView):
    @extend_schema(request=shapes.NextSerializer, responses={200: shapes.ShownPostSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Get your draft, or claim the next post to label. 204 when none is left for you."""
        asked = _NEXT.run_validation(request.data)
        payload = next_post(self.member, asked.get("besides"), self.reading_list(asked.get("list")))
        return Response(payload.as_json()) if payload else Response(status=204)


class OwnAnnotation(EditorView):
    @extend_schema(parameters=[shapes.ListQuerySerializer], responses=shapes.ShownPostSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Your labels on a post, or its suggestions if you have none."""
        listed = self.reading_list(validated(shapes.ListQuerySerializer, request.query_params).get("list"))
        return Response(open_post(self.member, find_post(self.member, pk), listed is not None).as_json())

    @extend_schema(request=shapes.SaveSerializer, responses=SAVED)
    def put(self, request: Request, pk: int) -> Response:
        """Save your labels as done or as a draft, or skip the post. A stale save is kept in the post's history."""
        return self.save(find_post(self.member, pk), _SAVE.run_validation(request.data), adjudicated=False)


class NextDispute(EditorView):
    role = Role.CURATOR

    @extend_schema(request=shapes.HeldSerializer, responses={200: shapes.AdjudicationSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """The next post in dispute, or one whose gold you began to correct. 204 when none is left."""
        post = next_dispute(self.member, validated(shapes.HeldSerializer, request.data).get("besides", ()))
        return Response(adjudication_data(self.member, post)) if post else Response(status=204)


class Adjudication(EditorView):
    role = Role.CURATOR

    @extend_schema(responses=shapes.AdjudicationSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A post with the labels that its annotators agree on, and their differences."""
        return Response(adjudication_data(self.member, find_post(self.member, pk)))

    @extend_schema(request=shapes.SettleSerializer, responses=SAVED)
    def put(self, request: Request, pk: int) -> Response:
        """Save the adjudication. Once done, it is the post's gold."""
        post = find_post(self.member, pk)
        require_sight(self.member, post)
        return self.save(post, _SETTLE.run_validation(request.data), adjudicated=True)


class TakeVersion(EditorView):
    role = Role.CURATOR

    @extend_schema(request=shapes.TakeSerializer, responses=SAVED)
    def post(self, request: Request, pk: int) -> Response:
        """Settle a post by taking one annotator's version."""
        asked = validated(shapes.TakeSerializer, request.data)
        return _saved(take_version(self.member, find_post(self.member, pk), **asked))


class History(ProjectView):
    serializer_class = shapes.ChangeSerializer

    @extend_schema(responses=shapes.ChangeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """A post's versions, newest first, with what each added and removed."""
        changes = self.paginate_queryset(post_history(self.member, find_post(self.member, pk)))
        return self.get_paginated_response(self.get_serializer(changes, many=True).data)


class Restore(EditorView):
    @extend_schema(request=shapes.RestoreSerializer, responses=SAVED)
    def post(self, request: Request, pk: int, version: int) -> Response:
        """Restore one of your own versions or, as a curator, make any version gold."""
        asked = validated(shapes.RestoreSerializer, request.data)
        return _saved(restore_version(self.member, find_post(self.member, pk), version, **asked))


class FlagPost(EditorView):
    @extend_schema(request=shapes.FlagSerializer, responses={201: shapes.FlagSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Flag a post, with a note for the curators."""
        note = validated(shapes.FlagSerializer, request.data)["note"]
        return Response(shapes.FlagSerializer(flag_post(self.member, find_post(self.member, pk), note)).data, 201)


@extend_schema(parameters=[OpenApiParameter("resolved", bool)])
class Flags(ProjectView, ListAPIView):
    """Flags, newest first: everyone's for a curator, and your own otherwise."""

    serializer_class = shapes.FlagSerializer
    queryset = Flag.objects.none()

    def get_queryset(self) -> QuerySet[Flag]:
        query = self.request.query_params
        wanted = validated(shapes.ResolveSerializer, query)["resolved"] if "resolved" in query else None
        return visible_flags(self.member, wanted)


class ResolveFlag(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=shapes.ResolveSerializer, responses=shapes.FlagSerializer)
    def put(self, request: Request, pk: int) -> Response:
        """Resolve a flag, or open it again."""
        resolved = validated(shapes.ResolveSerializer, request.data)["resolved"]
        return Response(shapes.FlagSerializer(resolve_flag(self.member, pk, resolved)).data)


class AddTerm(EditorView):
    @extend_schema(request=shapes.SpanSerializer, responses=shapes.TermOutcomeSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Add a span's words to its class's dictionary. An annotator's go to the review queue."""
        span: Any = validated(shapes.SpanSerializer, request.data)
        return Response({"outcome": add_to_dictionary(self.member, find_post(self.member, pk), span)})


class SpanConcept(ProjectView):
    @extend_schema(request=shapes.ConceptQuerySerializer, responses=shapes.ConceptChoicesSerializer)
    def post(self, request: Request) -> Response:
        """A span's concept, and others that match a search. It is a POST to keep words of posts out of logs."""
        return Response(concept_choices(self.project, **validated(shapes.ConceptQuerySerializer, request.data)))


class Guidelines(ProjectView):
    write_role = Role.MANAGER
    serializer_class = shapes.GuidelinesSerializer

    def get(self, request: Request) -> Response:
        """The project's guidelines for its annotators."""
        version = project_version(self.project)
        return Response({"guidelines": self.project.guidelines, "version": version})

    def put(self, request: Request) -> Response:
        """Replace the guidelines."""
        sent = validated(shapes.GuidelinesSerializer, request.data)
        set_guidelines(self.project, sent["guidelines"], self.member.name, sent.get("version"))
        return self.get(request)
