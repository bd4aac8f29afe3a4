"""The Celery app. Its one task carries a job's id; the job's row holds the rest."""

import os
import warnings

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "medlabel.site.settings")

# Neither is the user's to act on: our messages are JSON, so root is no danger, and kombu's tables are kombu's.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")
warnings.filterwarnings("ignore", "The ``noload`` loader strategy is deprecated")

app = Celery("medlabel")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["annotate.jobs"])
