from django.urls import path

from annotate.exports import api as endpoints
from annotate.exports import views

pages = [
    path("export/", views.exports, name="exports"),
    path("export/file/", views.export_file, name="export-file"),
]
api = [path("export/", endpoints.ExportFile.as_view(), name="api-export")]
