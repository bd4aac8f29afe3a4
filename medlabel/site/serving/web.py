"""The web server."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress import create_server

from medlabel.errors import UserError
from medlabel.formats.limits import MAX_FILE_BYTES, MEGABYTE
from training.tagging_process import TAGGING_PROCESS

DEFAULT_PORT = 8000
THREADS = 16  # more than the people who can be waiting on SQLite's lock at once, so that pages still open
EVERYWHERE = ("0.0.0.0", "::")
UNUSED_BY_REST_FRAMEWORK = ("django.contrib.postgres", "jinja2", "markdown", "pygments", "requests")


def listen(host: str, port: int) -> Any:
    """Return a server that is ready to `run`."""
    if not 0 < port < 2**16:
        raise UserError(f"There is no port {port}. Choose one from 1 to 65535.")
    if host not in settings.LOOPBACK and not settings.PUBLIC_URL:
        settings.ALLOWED_HOSTS = ["*"]  # we cannot know by what name others reach this machine
    options: dict[str, Any] = {
        "threads": THREADS,
        "connection_limit": 900,  # a browser keeps up to six open
        "asyncore_use_poll": True,
        "max_request_body_size": MAX_FILE_BYTES + MEGABYTE,
        "ident": "medlabel",
    }
    if settings.HTTPS:
        # The login limit needs the visitor's address, which only the proxy may tell us.
        forwarded = {"x-forwarded-for", "x-forwarded-proto"}
        options |= {"url_scheme": "https", "trusted_proxy": settings.PROXY, "trusted_proxy_headers": forwarded}
    try:
        server = create_server(_application(), host=host, port=port, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from error
    # A server that was killed leaves uploads behind. The folder may hold others' files too.
    for upload in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("tmp*.upload*"):
        upload.unlink(missing_ok=True)
    _remember(host, port)
    return server


def _application() -> Any:
    _import_rest_framework()
    reverse("login")  # loads the pages now, and not in ten first requests at once
    TAGGING_PROCESS.apart = True
    return get_wsgi_application()


def _import_rest_framework() -> None:
    """It loads each optional package that it finds, and has no setting against that.

    Those that we never use through it would hold 20 MB and slow each start (`benchmarks.plumbing`).
    """
    hidden = {name: None for name in UNUSED_BY_REST_FRAMEWORK if name not in sys.modules}  # None makes an import fail
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        import_module("drf_spectacular.openapi")
    finally:
        for name in hidden:
            del sys.modules[name]


def _remember(host: str, port: int) -> None:
    name = "127.0.0.1" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    (settings.HOME / "address").write_text(f"http://{name}:{port}")


def address() -> str:
    """Where people reach the site, or did when it last ran."""
    last = settings.HOME / "address"
    return settings.PUBLIC_URL or (last.read_text() if last.exists() else f"http://127.0.0.1:{DEFAULT_PORT}")
