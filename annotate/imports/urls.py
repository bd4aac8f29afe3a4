from django.urls import path

from annotate.imports import api as endpoints
from annotate.imports import views

pages = [
    path("imports/", views.imports, name="imports"),
    path("imports/<int:pk>/", views.one_import, name="import"),
    path("imports/<int:pk>/discard/", views.discard, name="import-discard"),
    path("imports/<int:pk>/undo/", views.undo, name="import-undo"),
]
api = [
    path("imports/", endpoints.Imports.as_view(), name="api-imports"),
    path("imports/<int:pk>/", endpoints.ImportDetail.as_view(), name="api-import"),
    path("imports/<int:pk>/preview/", endpoints.ImportPreview.as_view(), name="api-import-preview"),
    path("imports/<int:pk>/start/", endpoints.ImportStart.as_view(), name="api-import-start"),
    path("imports/<int:pk>/undo/", endpoints.ImportUndo.as_view(), name="api-import-undo"),
]
