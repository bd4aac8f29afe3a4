from django.urls import path

from findings.reports import api as endpoints
from findings.reports import views

pages = [
    path("settings/study/", views.details, name="study-details"),
    path("reports/", views.reports, name="reports"),
    path("reports/<int:pk>/", views.report, name="report"),
    path("reports/<int:pk>/tables.zip", views.tables, name="report-tables"),
    path("reports/<int:pk>/delete/", views.delete, name="report-delete"),
]
api = [
    path("study/", endpoints.Details.as_view(), name="api-study-details"),
    path("reports/", endpoints.Reports.as_view(), name="api-reports"),
    path("reports/<int:pk>/", endpoints.ReportFile.as_view(), name="api-report"),
    path("reports/<int:pk>/tables.zip", endpoints.ReportTables.as_view(), name="api-report-tables"),
]
