from django.db import models
from django.utils import timezone


class Erasure(models.Model):
    """That something was erased, and no more. It tells every machine to drop its cache of the project."""

    project_id = models.BigIntegerField()  # no foreign key: the project may be what was erased
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    scrubbed = models.BooleanField(default=False)  # the database's files no longer hold the bytes
