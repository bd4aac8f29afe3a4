"""Settings. Environment variables alone choose between the default and the team set-up."""

import os
import re
import secrets
import zlib
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import quote

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from medlabel import __version__
from medlabel.home import home

HOME = home()
PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


def stored_secret() -> str:
    path = HOME / "secret-key"
    if not path.exists():
        draft = HOME / f"secret-key.{os.getpid()}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        with suppress(FileExistsError):  # of two first starts, one key wins for both
            path.hardlink_to(draft)
        draft.unlink()
    return path.read_text()


SECRET_KEY = os.environ.get("MEDLABEL_SECRET_KEY") or stored_secret()
DEBUG = False

# The address at which a team reaches the site. With https, a proxy in front of medlabel does the encrypting.
PUBLIC_URL = os.environ.get("MEDLABEL_URL", "").rstrip("/").lower()
PROXY = os.environ.get("MEDLABEL_PROXY", "127.0.0.1")
HTTPS = PUBLIC_URL.startswith("https://")
LOOPBACK = ("127.0.0.1", "localhost", "::1")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    if not (address := re.fullmatch(r"https?://([^/:]+|\[.+])(:\d+)?", PUBLIC_URL)):
        raise ImproperlyConfigured(f"MEDLABEL_URL is {PUBLIC_URL}, but must look like https://labels.example.org.")
    ALLOWED_HOSTS.append(address[1])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if HTTPS else 0
SESSION_COOKIE_NAME = "medlabel_session"  # cookies ignore the port, and other tools on localhost use the default

INSTALLED_APPS = [
    "medlabel.site",
    "findings",
    "training",
    "annotate",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "medlabel.site.middleware.StaticFiles",
    "medlabel.site.middleware.private_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "medlabel.site.middleware.InputLimits",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "medlabel.site.middleware.whole_page_sign_in",
    "medlabel.site.repeats.RepeatedForms",
    "medlabel.site.middleware.KnownErrors",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "medlabel.site.urls"
CSRF_FAILURE_VIEW = "medlabel.site.error_pages.stale_form"
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20  # of a request, its files aside
FILE_UPLOAD_TEMP_DIR = HOME / "incoming"
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "login"

AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
# By name and address together: one person's typos lock out neither the lab nor the account's owner elsewhere.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
AXES_SENSITIVE_PARAMETERS = ["username", "old_password", "password1", "password2"]  # it stores a failed form
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "medlabel.site.navigation.navigation",
            ],
            "builtins": ["annotate.templatetags.spans", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]

STATICFILES_DIRS = [ASSETS / "static"]
# The address changes whenever a file does, so browsers may keep them, modules that import each other included.
STATIC_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in sorted(STATICFILES_DIRS[0].rglob("*.*"))))
STATIC_URL = f"/static/{STATIC_STAMP:x}/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_ALLOW_ALL_ORIGINS = False
WHITENOISE_MAX_AGE = 30 * 24 * 3600

DATABASE_URL = os.environ.get("DATABASE_URL") or f"sqlite:///{quote(str(HOME))}/medlabel.sqlite3"
if not DATABASE_URL.startswith(("sqlite://", "postgres://", "postgresql://")):
    raise ImproperlyConfigured("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME.")
DATABASES = {"default": dj_database_url.parse(DATABASE_URL, conn_max_age=None, conn_health_checks=True)}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # FULL, and on macOS fullfsync: an acknowledged save survives a power cut.
        # secure_delete: an erased post leaves no bytes behind.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=1; PRAGMA secure_delete=1",
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

USE_I18N = False
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "medlabel.site.accounts.tokens.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "annotate.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "medlabel.site.rest.schema.AutoSchema",
    "DEFAULT_PARSER_CLASSES": ["medlabel.site.rest.parser.JSONParser"],
    "EXCEPTION_HANDLER": "annotate.api.handle_error",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "medlabel",
    "DESCRIPTION": "All that the pages do, under the same access rules. Offsets count code points, end exclusive.",
    "VERSION": __version__,
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay beside their fields, and need no names of their own
}

# `annotate` sends jobs through this app by name, and so neither imports the site nor loads Celery early.
JOBS_CELERY_APP = "medlabel.site.celery.app"
CELERY_BROKER_URL = os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{quote(str(HOME))}/broker.sqlite3"
# Sending never waits for a broker that is away: the job's row is the truth, and a sweep sends it again.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {"max_retries": 0}
if CELERY_BROKER_URL.startswith("redis"):
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"socket_connect_timeout": 2, "socket_timeout": 5, "socket_keepalive": True}
    # A sweep resends what is lost. And a worker whose acknowledgement fails while Redis is down takes no task again.
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"ack_emulation": False}
elif CELERY_BROKER_URL.startswith("sqla"):
    CELERY_BROKER_TRANSPORT_OPTIONS |= {"max_overflow": -1}  # a failed send keeps its connection
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
# A worker outwaits Redis. Reconnecting to a SQLite file spins and leaks, so there it ends and is started afresh.
CELERY_BROKER_CONNECTION_RETRY = CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = not CELERY_BROKER_URL.startswith("sqla")
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # Celery warns if not; it spares tasks like ours

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"class": "medlabel.site.logs.Formatter", "format": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},  # a refused request is no news
        "waitress.queue": {"level": "ERROR"},
    },
}
