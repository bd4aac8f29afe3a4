from typing import Any

from django.db.models import QuerySet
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
from annotate.labelling.models import Flag
from annotate.labelling.next_post import next_post
from annotate.labelling.save import Stale, save_annotation
from annotate.labelling.terms import add_to_dictionary, concept_choices
from annotate.models import Annotation, Member, Post, Role

# Building a serializer takes as long as using it, and these two are used for every post.
_SAVE, _HELD = shapes.SaveSerializer(), shapes.HeldSerializer()

SAVING = extend_schema(
    request=shapes.SaveSerializer, responses={200: shapes.SavedSerializer, 409: shapes.StaleSerializer}
)


def _saved(annotation: Annotation) -> Response:
    return Response({"id": annotation.post_id, "version": annotation.version, "status": annotation.status})


def _save(member: Member, post: Post, data: Any, adjudicated: bool) -> Response:
    save = _SAVE.run_validation(data)
    if save.pop("annotator", member.name) != member.name:
        return Response({"detail": "This is someone else’s work.", "sign_in": True}, status=403)
    try:
        return _saved(save_annotation(member, post, adjudicated=adjudicated, **save))
    except Stale as stale:
        return Response({"detail": str(stale), "version": stale.version}, status=409)


class Next(ProjectView):
    @extend_schema(request=shapes.HeldSerializer, responses={200: shapes.ShownPostSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """Get your draft, or claim the next post to label. 204 when none is left for you."""
        payload = next_post(self.member, _HELD.run_validation(request.data).get("besides"))
        return Response(payload.data()) if payload else Response(status=204)


class OwnAnnotation(ProjectView):
    @extend_schema(responses=shapes.ShownPostSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Your labels on a post, or its suggestions if you have none."""
        return Response(open_post(self.member, find_post(self.member, pk)).data())

    @SAVING
    def put(self, request: Request, pk: int) -> Response:
        """Save your labels as done or as a draft, or skip the post. A stale save is kept in the post's history."""
        return _save(self.member, find_post(self.member, pk), request.data, adjudicated=False)


class NextDispute(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=shapes.HeldSerializer, responses={200: shapes.AdjudicationSerializer, 204: None})
    def post(self, request: Request) -> Response:
        """The next post in dispute. 204 when none is left."""
        post = next_dispute(self.member, _HELD.run_validation(request.data).get("besides", ()))
        return Response(adjudication_data(self.member, post)) if post else Response(status=204)


class Adjudication(ProjectView):
    role = Role.CURATOR

    @extend_schema(responses=shapes.AdjudicationSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A post with the spans that its annotators agree on, and their differences."""
        return Response(adjudication_data(self.member, find_post(self.member, pk)))

    @SAVING
    def put(self, request: Request, pk: int) -> Response:
        """Save the adjudication. Once done, it is the post's gold."""
        post = find_post(self.member, pk)
        require_sight(self.member, post)
        return _save(self.member, post, request.data, adjudicated=True)


class TakeVersion(ProjectView):
    role = Role.CURATOR

    @extend_schema(request=shapes.TakeSerializer, responses=shapes.SavedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Settle a post by taking one annotator's version."""
        annotator = validated(shapes.TakeSerializer, request.data)["annotator"]
        return _saved(take_version(self.member, find_post(self.member, pk), annotator))


class History(ProjectView):
    serializer_class = shapes.ChangeSerializer

    @extend_schema(responses=shapes.ChangeSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        """A post's versions, newest first, with what each added and removed."""
        changes = self.paginate_queryset(post_history(self.member, find_post(self.member, pk)))
        return self.get_paginated_response(self.get_serializer(changes, many=True).data)


class Restore(ProjectView):
    @extend_schema(request=shapes.RestoreSerializer, responses=shapes.SavedSerializer)
    def post(self, request: Request, pk: int, version: int) -> Response:
        """Restore one of your own versions or, as a curator, make any version gold."""
        as_gold = validated(shapes.RestoreSerializer, request.data)["as_gold"]
        return _saved(restore_version(self.member, find_post(self.member, pk), version, as_gold))


class FlagPost(ProjectView):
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


class AddTerm(ProjectView):
    @extend_schema(request=shapes.SpanField, responses=shapes.TermOutcomeSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Add a span's words to its class's dictionary. An annotator's go to the review queue."""
        span: Any = validated(shapes.SpanField, request.data)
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
        return Response({"guidelines": self.project.guidelines})

    def put(self, request: Request) -> Response:
        """Replace the guidelines."""
        set_guidelines(self.project, validated(shapes.GuidelinesSerializer, request.data)["guidelines"])
        return self.get(request)
