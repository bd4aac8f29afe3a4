"""Paging, for pages and for the API."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.http import HttpRequest
from rest_framework.pagination import PageNumberPagination


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def page_of(request: HttpRequest, items: Any, size: int = 50) -> Page:
    """Return the page that `?page=` asks for, for `paging.html` to show."""
    return Paginator(items, size).get_page(request.GET.get("page"))
