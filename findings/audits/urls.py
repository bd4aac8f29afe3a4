from django.urls import path

from findings.audits import api as endpoints
from findings.audits import views

pages = [
    path("audits/", views.audits, name="audits"),
    path("audits/<int:pk>/", views.audit, name="audit"),
    path("audits/<int:pk>/sample.jsonl", views.sample, name="audit-sample"),
]
api = [
    path("audits/", endpoints.Audits.as_view(), name="api-audits"),
    path("audits/<int:pk>/", endpoints.AuditDetail.as_view(), name="api-audit"),
    path("audits/<int:pk>/sample.jsonl", endpoints.AuditSample.as_view(), name="api-audit-sample"),
]
