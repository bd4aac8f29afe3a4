"""The Celery app. Its one task carries a job's id; the job's row holds the rest."""

import os
import warnings

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "medlabel.site.settings")

TRANSPORT_ALIASES["folder"] = "medlabel.site.broker:Transport"
# Our messages are JSON, so root is no danger.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("medlabel")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["annotate.jobs"])
