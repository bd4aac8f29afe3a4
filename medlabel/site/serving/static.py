"""Static files, straight from the installed package: there is no collecting step."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

_VALIDATORS = ("ETag", "Last-Modified")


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
