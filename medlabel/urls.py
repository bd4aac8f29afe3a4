"""Each feature's `urls.py` lists its `pages` and its `api` under a project, and `site` for what is outside one."""

from typing import Any

from django.urls import include, path

from annotate.features import feature_modules


def gathered(name: str) -> list[Any]:
    modules = [module for app in ("annotate", "training", "medlabel") for module in feature_modules(app, "urls")]
    return [pattern for module in modules for pattern in getattr(module, name, [])]


urlpatterns = [
    *gathered("site"),
    path("projects/<str:slug>/", include(gathered("pages"))),
    path("api/projects/<str:slug>/", include(gathered("api"))),
]

handler400 = "medlabel.refusals.bad_request"
handler403 = "medlabel.refusals.forbidden"
handler404 = "medlabel.refusals.not_found"
handler500 = "medlabel.refusals.server_error"
