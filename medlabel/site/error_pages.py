"""Saying no: a page for people, and JSON for the API."""

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

TITLES = {403: "Not allowed", 404: "Not found", 500: "Something went wrong", 503: "Please try again"}


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=status)
    context = {"title": TITLES.get(status, "That did not work"), "error": message}
    # The page's frame reads the database, which may be the very thing that failed.
    return HttpResponse(render_to_string("error.html", context, request if status < 500 else None), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFilesSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return refusal(request, 400, f"One upload can have up to {limit} files. Put them in a zip, and upload that.")
    message = (
        "The request is malformed or too large, or was sent to a name that this site does not know as its own. "
        "Whoever runs the server sets that name in MEDLABEL_URL."
    )
    return refusal(request, 400, message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 403, str(exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refusal(request, 404, "There is nothing at this address, or it is in a project that you do not belong to.")


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, 500, "This is a fault in medlabel. The server's log says where it happened.")


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, 403, f"Go back, reload the page and try again: the form is out of date. ({reason})")
