"""A feature's `urls.py` lists its `pages` and its `api` under a project, and as `site` what is outside one."""

from django.urls import include, path

from annotate import urls as annotate
from annotate.projects import urls as projects
from findings import urls as findings
from medlabel.site.accounts import urls as accounts
from medlabel.site.overview import urls as overview
from medlabel.site.rest import urls as rest
from medlabel.site.serving import urls as serving
from training import urls as training

urlpatterns = [
    path("api/projects/<str:slug>/", include([*annotate.api, *training.api, *findings.api, *accounts.api])),
    path("", include([*projects.site, *accounts.site, *rest.site, *serving.site])),
    path(
        "projects/<str:slug>/",
        include([*annotate.pages, *training.pages, *findings.pages, *accounts.pages, *overview.pages]),
    ),
]

handler400 = "medlabel.site.error_pages.bad_request"
handler403 = "medlabel.site.error_pages.forbidden"
handler404 = "medlabel.site.error_pages.not_found"
handler500 = "medlabel.site.error_pages.server_error"
