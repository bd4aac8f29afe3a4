"""The file: a zip of one JSON array a row for each table, and a manifest of columns and migrations."""

from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.db import models

from annotate.models import Project

MANIFEST = "medlabel-backup.json"
APPS = ("auth", "annotate", "training", "findings", "medlabel")
# Sessions and failed logins are in apps that are not listed.
LEFT_OUT = ("annotate.worker", "medlabel.sentform", "medlabel.healthcheck")
# The rows to write, where that is not all. Uploads still hold the identifiers that an import masks.
ONLY = {"annotate.blob": {"upload": False}, "annotate.blobchunk": {"blob__upload": False}}


def tables(apps: Apps) -> dict[str, type[models.Model]]:
    """Every table of ours and the accounts, found afresh so that a new feature's cannot be forgotten."""
    return {
        label: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
        if (label := model._meta.label_lower) == "auth.user" or model._meta.app_label in APPS[1:]
    }


def is_unused() -> bool:
    return not (Project.objects.exists() or User.objects.exists())


def batch_size(model: type[models.Model]) -> int:
    """One row can hold a whole trained model."""
    return 1 if any(isinstance(field, models.BinaryField) for field in model._meta.concrete_fields) else 500
