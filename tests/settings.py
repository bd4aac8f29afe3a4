import atexit
import os
import shutil
import tempfile

os.environ["MEDLABEL_HOME"] = tempfile.mkdtemp(prefix="medlabel-tests-")
atexit.register(shutil.rmtree, os.environ["MEDLABEL_HOME"], ignore_errors=True)

from medlabel.site.settings import *  # noqa: E402, F403

ALLOWED_HOSTS = ["*"]
CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
