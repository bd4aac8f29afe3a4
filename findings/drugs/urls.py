from django.urls import path

from findings.drugs import api as endpoints
from findings.drugs import views

pages = [
    path("drugs/", views.drugs, name="drugs"),
    path("drugs/names/", views.drug, name="drug-names"),
    path("drugs/groups/", views.groups, name="drug-groups"),
    path("drugs/decisions/", views.history, name="drug-decisions"),
    path("drugs/decisions/<int:pk>/undo/", views.undo, name="drug-decision-undo"),
]
api = [
    path("drugs/", endpoints.Drugs.as_view(), name="api-drugs"),
    path("drugs/groups/", endpoints.Groups.as_view(), name="api-drug-groups"),
    path("drugs/decisions/", endpoints.Decisions.as_view(), name="api-drug-decisions"),
    path("drugs/decisions/<int:pk>/undo/", endpoints.UndoDecision.as_view(), name="api-drug-decision-undo"),
]
