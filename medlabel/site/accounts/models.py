import hashlib

from django.conf import settings
from django.db import models
from django.utils import timezone

from annotate.models import Project, Role


def hashed(secret: str) -> str:
    """What is stored of a token or a link. They are long and random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Token(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=80)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]


class Link(models.Model):
    """An address that works once, for a while. It stands in for the e-mails that medlabel never sends."""

    class Purpose(models.TextChoices):
        FIRST_ACCOUNT = "first_account"
        INVITATION = "invitation"
        PASSWORD = "password"

    purpose = models.CharField(max_length=16, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()
    name = models.CharField(max_length=150, blank=True)  # whom it is for, if that is settled
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.ANNOTATOR)
    # Nobody, for a link that a command printed.
    maker = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        ordering = ["-pk"]
