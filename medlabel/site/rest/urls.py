from typing import Any

from django.contrib.auth.decorators import login_required
from django.urls import path
from django.views.generic import TemplateView


def schema(request: Any) -> Any:
    from drf_spectacular.views import SpectacularJSONAPIView  # slow to import, and seldom wanted

    return SpectacularJSONAPIView.as_view()(request)


site = [
    path("api/schema/", schema, name="api-schema"),
    path("api/docs/", login_required(TemplateView.as_view(template_name="rest/docs.html")), name="docs"),
]
