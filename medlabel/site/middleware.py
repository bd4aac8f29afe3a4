"""What every request meets around its view."""

import logging
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import DataError, InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh
from whitenoise.middleware import WhiteNoiseMiddleware

from annotate.integers import LARGEST_ID
from medlabel.errors import NO_ROOM, UserError
from medlabel.formats.limits import MEGABYTE
from medlabel.site.error_pages import refusal

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_VALIDATORS = ("ETag", "Last-Modified")


def private_headers(get_response: Handler) -> Handler:
    """Posts are health data: a page runs only our scripts, and no browser or proxy keeps a copy of it."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return respond


def whole_page_sign_in(get_response: Handler) -> Handler:
    """When a session has ended, htmx would put the login page in the place of a fragment."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        to_login = "HX-Request" in request.headers and response.get("Location", "").startswith(reverse("login"))
        return HttpResponseClientRefresh() if to_login else response

    return respond


class InputLimits(MiddlewareMixin):
    """Refuse what no view wants, so that none has to."""

    def process_view(self, request: HttpRequest, view: Any, args: Any, parts: dict[str, Any]) -> HttpResponse | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal(request, 400, "The address holds a NUL character.")
        if any(isinstance(part, int) and part > LARGEST_ID for part in parts.values()):
            raise Http404
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if request.content_type != "multipart/form-data" and int(request.META.get("CONTENT_LENGTH") or 0) > limit:
            return refusal(request, 413, f"The request is larger than the limit of {limit // MEGABYTE} MB. Split it.")
        return None


class KnownErrors(MiddlewareMixin):
    """Explain the errors that are no fault of a view's, so that views need not catch them."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, UserError):
            return _show(request, error)
        if isinstance(error, DataError | OverflowError):
            logger.warning("%s %s was refused.", request.method, request.path, exc_info=error)
            return refusal(request, 400, "A number is too large, or a text holds what the database cannot store.")
        if isinstance(error, OperationalError | InterfaceError) or getattr(error, "errno", None) in NO_ROOM:
            logger.error("%s %s could not be served.", request.method, request.path, exc_info=error)
            return refusal(request, 503, "The database is not answering, or the server's disk is full. Try again.")
        return None


def _show(request: HttpRequest, error: UserError) -> HttpResponse:
    """Show the message on the page that the user came from, if there is one."""
    back = request.headers.get("Referer", "")
    if request.method != "POST" or not url_has_allowed_host_and_scheme(back, {request.get_host()}):
        return refusal(request, 400, str(error))
    messages.error(request, str(error))
    return HttpResponseClientRefresh() if request.headers.get("HX-Request") else redirect(back)


class _PlainGZip(GZipMiddleware):
    max_random_bytes = 0  # padding hides the length of a secret, and these files hold none


class StaticFiles(WhiteNoiseMiddleware):
    """Compress as we send. Browsers keep the files, so each is compressed about once for each of them."""

    def serve(self, static_file: Any, request: HttpRequest) -> Any:
        response = super().serve(static_file, request)
        if response.status_code != 200 or request.method != "GET":
            return response
        # Waitress closes the connection after a stream of unknown length. A file that changes gets a new address.
        headers = {name: value for name, value in response.items() if name not in _VALIDATORS}
        whole = HttpResponse(response.streaming_content, headers=headers)
        response.file_to_stream.close()
        return _PlainGZip(lambda _: whole)(request)
