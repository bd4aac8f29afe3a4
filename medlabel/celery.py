"""The Celery app. Its one task carries a job's id; the job's row holds the rest."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "medlabel.settings")

app = Celery("medlabel")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["annotate.jobs"])
