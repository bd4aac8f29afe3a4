from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import DestroyAPIView, GenericAPIView, ListAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import ProjectView, validated
from annotate.models import Member, Role
from medlabel.site.accounts.join import check_password, set_password
from medlabel.site.accounts.links import absolute, invitations, invite, password_link
from medlabel.site.accounts.members import MAX_LENGTH, change_role, members_of, remove_member
from medlabel.site.accounts.models import Link, Token
from medlabel.site.accounts.tokens import make_token


class RoleField(serializers.ChoiceField):
    def __init__(self) -> None:
        super().__init__([role.name.lower() for role in Role])

    def to_internal_value(self, data: Any) -> Any:
        return Role[super().to_internal_value(data).upper()]

    def to_representation(self, value: Any) -> str:
        return Role(value).name.lower()


class MemberSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(read_only=True)
    role = RoleField()


class InvitationSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    role = RoleField()
    name = serializers.CharField(
        max_length=MAX_LENGTH, default="", allow_blank=True, help_text="Gives the person this name and its labels."
    )
    expires = serializers.DateTimeField(read_only=True)


class LinkSerializer(serializers.Serializer):
    url = serializers.CharField(help_text="It works once, and is not shown again.")


class NewInvitationSerializer(InvitationSerializer, LinkSerializer):
    pass


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Token
        fields = ["id", "name", "created", "last_used"]
        read_only_fields = ["created", "last_used"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="It is not shown again.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]


class PasswordChangeSerializer(serializers.Serializer):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False, validators=[validate_password])


class Members(ProjectView, ListAPIView):
    """The project's members."""

    role = Role.MANAGER
    serializer_class = MemberSerializer
    queryset = Member.objects.none()

    def get_queryset(self) -> QuerySet[Member]:
        return members_of(self.project)


class MemberDetail(ProjectView):
    role = Role.MANAGER
    serializer_class = MemberSerializer

    def put(self, request: Request, pk: int) -> Response:
        """Change a member's role."""
        other = get_object_or_404(members_of(self.project), pk=pk)
        change_role(self.member, other, validated(MemberSerializer, request.data)["role"])
        return Response(MemberSerializer(other).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Remove a member. Their labels stay."""
        remove_member(self.member, get_object_or_404(members_of(self.project), pk=pk))
        return Response(status=204)


class PasswordLink(ProjectView):
    role = Role.MANAGER

    @extend_schema(request=None, responses={201: LinkSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Make a link that sets a member's password. You must manage every project that they belong to."""
        other = get_object_or_404(members_of(self.project), pk=pk)
        return Response({"url": absolute(request, password_link(other.user, self.member.user))}, status=201)


class Invitations(ProjectView, ListAPIView):
    """The open invitations."""

    role = Role.MANAGER
    serializer_class = InvitationSerializer
    queryset = Link.objects.none()

    def get_queryset(self) -> QuerySet[Link]:
        return invitations(self.project)

    @extend_schema(responses={201: NewInvitationSerializer})
    def post(self, request: Request) -> Response:
        """Make an invitation link for one person."""
        link, path = invite(self.member, **validated(InvitationSerializer, request.data))
        return Response({**InvitationSerializer(link).data, "url": absolute(request, path)}, status=201)


class InvitationDetail(ProjectView):
    role = Role.MANAGER
    serializer_class = InvitationSerializer

    def delete(self, request: Request, pk: int) -> Response:
        """Withdraw an invitation."""
        get_object_or_404(invitations(self.project), pk=pk).delete()
        return Response(status=204)


class OwnTokens(GenericAPIView):
    serializer_class = TokenSerializer
    queryset = Token.objects.none()

    def get_queryset(self) -> QuerySet[Token]:
        return Token.objects.filter(user=self.request.user.pk)


class Tokens(OwnTokens, ListAPIView):
    """Your API tokens."""

    @extend_schema(responses={201: NewTokenSerializer})
    def post(self, request: Any) -> Response:
        """Make a token."""
        token, secret = make_token(request.user, validated(TokenSerializer, request.data)["name"])
        return Response({**TokenSerializer(token).data, "token": secret}, status=201)


class TokenDetail(OwnTokens, DestroyAPIView):
    """Revoke a token."""


class Password(GenericAPIView):
    @extend_schema(request=PasswordChangeSerializer, responses={204: None})
    def post(self, request: Any) -> Response:
        """Change your password. This ends your sessions and revokes your tokens."""
        change = validated(PasswordChangeSerializer, request.data)
        check_password(request._request, request.user, change["old_password"])
        set_password(request.user, change["new_password"])
        return Response(status=204)
