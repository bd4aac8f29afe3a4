"""What every page does around its view."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from annotate.errors import UserError

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def private_headers(get_response: Handler) -> Handler:
    """Posts are health data: a page runs only our scripts, and no browser or proxy keeps a copy of it."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return respond


class UserErrorMiddleware(MiddlewareMixin):
    """Show a UserError on the page that the user came from, so that views need not catch it."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, UserError):
            return None
        back = request.headers.get("Referer", "")
        if request.method != "POST" or not url_has_allowed_host_and_scheme(back, {request.get_host()}):
            return render(request, "error.html", {"error": error}, status=400)
        messages.error(request, str(error))
        return HttpResponseClientRefresh() if request.headers.get("HX-Request") else redirect(back)
