"""The web server."""

from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress import create_server

from annotate.errors import UserError
from annotate.formats.limits import MAX_FILE_BYTES, MEGABYTE

THREADS = 16  # more than the people who can be waiting on SQLite's lock at once, so that pages still open
EVERYWHERE = ("0.0.0.0", "::")


def listen(host: str, port: int) -> Any:
    """Return a server that is ready to `run`."""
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
    application = get_wsgi_application()
    reverse("login")  # loads the pages now, and not in ten first requests at once
    try:
        server = create_server(application, host=host, port=port, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host.") from error
    for upload in Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir():  # left by a server that was killed
        upload.unlink(missing_ok=True)
    return server


def address(host: str, port: int) -> str:
    name = "127.0.0.1" if host in EVERYWHERE else f"[{host}]" if ":" in host else host
    return settings.PUBLIC_URL or f"http://{name}:{port}"
