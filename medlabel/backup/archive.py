"""The file: a zip of one JSON array a row for each table, and a manifest of columns and migrations."""

from django.apps.registry import Apps
from django.db import models

MANIFEST = "medlabel-backup.json"
APPS = ("auth", "annotate", "training", "medlabel")
LEFT_OUT = ("annotate.worker",)  # as are sessions and failed logins, whose apps are not listed


def tables(apps: Apps) -> dict[str, type[models.Model]]:
    """Every table that holds people's work, found afresh so that a new feature's cannot be forgotten."""
    return {
        label: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy and (label := model._meta.label_lower) not in LEFT_OUT
        if label == "auth.user" or model._meta.app_label in APPS[1:]
    }


def batch_size(model: type[models.Model]) -> int:
    """One row can hold a whole trained model."""
    return 1 if any(isinstance(field, models.BinaryField) for field in model._meta.concrete_fields) else 500
