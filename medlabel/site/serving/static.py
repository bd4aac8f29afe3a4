"""Static files, straight from the installed package: there is no collecting step."""

from typing import Any

from django.http import HttpRequest
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware


class StaticFiles(WhiteNoiseMiddleware):
    """Compress as we send. Browsers keep the files, so each is compressed about once for each of them."""

    def serve(self, static_file: Any, request: HttpRequest) -> Any:
        response = super().serve(static_file, request)
        return GZipMiddleware(lambda _: response)(request) if response.status_code == 200 else response
