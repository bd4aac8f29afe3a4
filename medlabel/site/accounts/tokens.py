"""API tokens. Only their hashes are stored, so a token is shown once."""

import secrets

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from annotate.sql import first_row
from medlabel.site.accounts.models import Token, hashed


def make_token(user: User, name: str) -> tuple[Token, str]:
    secret = secrets.token_hex(24)
    return Token.objects.create(user=user, name=name, digest=hashed(secret)), secret


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = first_row(Token, "digest = %(digest)s", digest=hashed(key))
        user = first_row(User, "id = %(id)s AND is_active", id=token.user_id) if token else None
        if token is None or user is None:
            raise AuthenticationFailed("This token is wrong, or was revoked.")
        today = timezone.now().date()
        if token.last_used != today:  # by the day, so that reading seldom writes
            Token.objects.filter(pk=token.pk).update(last_used=today)
        return user, token
