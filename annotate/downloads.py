"""Answering with a file to save."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from medlabel.formats.tables import csv_chunks


def download(chunks: Iterable[bytes], filename: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, filename) or ""}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)


def csv_download(name: str, header: Sequence[str], rows: Iterable[Iterable[Any]]) -> StreamingHttpResponse:
    return download(csv_chunks(header, rows), f"{name}.csv", "text/csv; charset=utf-8")
