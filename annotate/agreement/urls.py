from django.urls import path

from annotate.agreement import api as endpoints
from annotate.agreement import views

pages = [
    path("agreement/", views.report_page, name="agreement"),
    path("agreement/report.csv", views.report_csv, name="agreement-csv"),
]
api = [
    path("agreement/", endpoints.Agreement.as_view(), name="api-agreement"),
    path("agreement/report.csv", endpoints.AgreementCsv.as_view(), name="api-agreement-csv"),
]
