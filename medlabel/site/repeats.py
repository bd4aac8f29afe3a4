"""A form that is sent twice, by a double click or a reload, acts once."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db import IntegrityError, OperationalError, transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from medlabel.site.models import SentForm

KEPT = timedelta(days=1)
WAIT_SECONDS, POLL_SECONDS = 30, 0.1


class RepeatedForms(MiddlewareMixin):
    """Django masks the CSRF token afresh each time that it draws a page, so the token tells one drawing from another.

    htmx stays on its page, where the same values can be meant twice. page.js stops its double clicks.
    """

    def process_view(self, request: Any, *view: Any) -> HttpResponseBase | None:
        if request.method != "POST" or request.htmx or request.path.startswith("/api/"):
            return None
        if not (request.user.is_authenticated and (token := request.POST.get("csrfmiddlewaretoken"))):
            return None
        files = [(file.name, file.size) for _, own in request.FILES.lists() for file in own]
        page, content = _hashed(token), _hashed(request.get_full_path(), sorted(request.POST.lists()), files)
        row = SentForm.objects.filter(page=page, content=content)
        with suppress(OperationalError):  # the view meets the same trouble, and explains it
            if not _claim(page, content):
                return _as_before(request, row)
            request.sent_form = row
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if (row := getattr(request, "sent_form", None)) is not None:
            with suppress(OperationalError):
                if response.status_code >= 400 or "Content-Disposition" in response:  # it may be tried again
                    row.delete()
                else:
                    row.update(onward=urlsplit(response.get("Location", request.path)).path or request.path)
        return response


def _hashed(*parts: Any) -> str:
    return salted_hmac("sent form", repr(parts), algorithm="sha256").hexdigest()


def _claim(page: str, content: str) -> bool:
    """Record the form, unless it is the last that was sent from this page."""
    now = timezone.now()
    with suppress(IntegrityError), transaction.atomic():
        SentForm.objects.filter(sent__lt=now - KEPT).delete()
        if not SentForm.objects.filter(page=page).exclude(content=content).update(content=content, sent=now, onward=""):
            SentForm.objects.create(page=page, content=content, sent=now)
        return True
    return False


def _as_before(request: HttpRequest, row: QuerySet[SentForm]) -> HttpResponseBase:
    """Wait for the first to be answered, and go where it led."""
    deadline = time.monotonic() + WAIT_SECONDS
    while (onward := row.values_list("onward", flat=True).first()) == "" and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    messages.info(request, "That form had been sent already, so nothing more was done.")
    return redirect(onward or "/")
