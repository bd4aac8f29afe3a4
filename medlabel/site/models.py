"""The site's own tables. Those of accounts are in their package."""

from django.db import models

import medlabel.site.accounts.models  # noqa: F401


class SentForm(models.Model):
    """The last form that was sent from one drawing of a page. It holds keyed hashes, and nothing that was typed."""

    page = models.CharField(max_length=64, primary_key=True)
    content = models.CharField(max_length=64)
    sent = models.DateTimeField(db_index=True)
    onward = models.TextField(blank=True)  # where its answer led; blank until it is answered


class HealthCheck(models.Model):
    """The one row that `/health/` writes, to learn whether a save would go through."""

    written = models.DateTimeField()
