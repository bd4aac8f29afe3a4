from django.urls import path

from findings.checks import api as endpoints
from findings.checks import views

pages = [
    path("check/", views.queue, name="check"),
    path("check/list/", views.checks, name="checks"),
    path("check/<int:pk>/undo/", views.undo, name="check-undo"),
    path("findings/sentences/<int:pk>/", views.correct, name="findings-correct"),
]

api = [
    path("checks/", endpoints.Checks.as_view(), name="api-checks"),
    path("checks/next/", endpoints.NextItems.as_view(), name="api-checks-next"),
    path("checks/phrase/", endpoints.Phrase.as_view(), name="api-checks-phrase"),
    path("checks/<int:pk>/", endpoints.OneCheck.as_view(), name="api-check"),
    path("posts/<int:pk>/correction/", endpoints.Corrections.as_view(), name="api-findings-correction"),
]
