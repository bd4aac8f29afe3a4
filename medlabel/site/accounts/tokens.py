"""API tokens. Only their hashes are stored, so a token is shown once."""

import secrets

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from medlabel.site.accounts.models import Token, hashed


def make_token(user: User, name: str) -> tuple[Token, str]:
    secret = secrets.token_hex(24)
    return Token.objects.create(user=user, name=name, digest=hashed(secret)), secret


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=hashed(key)).first()
        if token is None or not token.user.is_active:
            raise AuthenticationFailed("This token is wrong, or was revoked.")
        today = timezone.now().date()
        if token.last_used != today:  # by the day, so that reading seldom writes
            Token.objects.filter(pk=token.pk).update(last_used=today)
        return token.user, token
