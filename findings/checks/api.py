from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Post, Role
from findings.checks import serializers
from findings.checks.corrections import Correction, correct, undo_corrections
from findings.checks.decisions import check, listed, recode, undo, visible_checks, with_concept, with_drug
from findings.checks.queue import next_items, release
from findings.counts.query import QuerySerializer, parse_query
from findings.counts.selection import Selection
from findings.mentions.refresh import catch_up


class _Checking(ProjectView):
    role = Role.CURATOR


class Checks(_Checking):
    serializer_class = serializers.CheckSerializer

    @extend_schema(responses=serializers.CheckSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Every check, the latest first. Undone ones stay in the list."""
        page = self.paginate_queryset(visible_checks(self.member)) or []
        return self.get_paginated_response(self.serializer_class(listed(page), many=True).data)

    @extend_schema(request=serializers.NewCheckSerializer, responses={201: serializers.CheckSerializer})
    def post(self, request: Request) -> Response:
        """Confirm, change, reject or add a statement. A repeat gives the first check again."""
        given = validated(serializers.NewCheckSerializer, request.data)
        post, seen, right = (
            get_object_or_404(Post, project=self.project, pk=given["post"]),
            given["seen"],
            given["right"],
        )
        if right and right.drug_start is None and not (seen and seen.drug == right.drug):
            right = with_drug(right, right.drug)
        if right and given["concept"] is not None:
            right = with_concept(self.member, right, given["concept"])
        [made] = listed([check(self.member, post, seen, right, given["version"])])
        return Response(self.serializer_class(made).data, status=201)


class OneCheck(_Checking):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Undo a check."""
        undo(self.member, get_object_or_404(visible_checks(self.member), pk=pk))
        return Response(status=204)


class NextItems(_Checking):
    @extend_schema(
        parameters=[QuerySerializer],
        request=serializers.WantedItemsSerializer,
        responses=serializers.QueueBatchSerializer,
    )
    def post(self, request: Request) -> Response:
        """Claim the next unchecked statements, serious events first and then the likeliest."""
        query, wanted = parse_query(request.query_params), validated(serializers.WantedItemsSerializer, request.data)
        catch_up(self.project)
        batch = next_items(self.member, Selection(self.project, query), **wanted)
        return Response(serializers.QueueBatchSerializer(batch).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Give up your claims. They also lapse after ten minutes."""
        release(self.member)
        return Response(status=204)


class Phrase(_Checking):
    @extend_schema(request=serializers.RecodingSerializer, responses=serializers.RecodedSerializer)
    def put(self, request: Request) -> Response:
        """Give a phrase its concept everywhere at once."""
        recoded = recode(self.member, **validated(serializers.RecodingSerializer, request.data))
        return Response(serializers.RecodedSerializer(recoded).data)


class Corrections(_Checking):
    @extend_schema(request=serializers.StatementCorrectionSerializer, responses={204: None})
    def put(self, request: Request, pk: int) -> Response:
        """Correct what a post says at those offsets. It is stored as a check."""
        post = get_object_or_404(Post, project=self.project, pk=pk)
        given = validated(serializers.StatementCorrectionSerializer, request.data)
        start, end, version = (given.pop(name) for name in ("start", "end", "version"))
        correct(self.member, post, start, end, Correction(**given), version)
        return Response(status=204)

    @extend_schema(parameters=[serializers.PlaceSerializer], responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Undo the checks at those offsets."""
        post = get_object_or_404(Post, project=self.project, pk=pk)
        undo_corrections(self.member, post, **validated(serializers.PlaceSerializer, request.query_params))
        return Response(status=204)
