from django.urls import path

from findings.exclusions import api as endpoints
from findings.exclusions import views

pages = [
    path("exclusions/", views.exclusions, name="exclusions"),
    path("exclusions/posts/<int:pk>/", views.exclude_post, name="exclude-post"),
    path("exclusions/<int:pk>/undo/", views.undo, name="exclusion-undo"),
    path("exclusions/languages/", views.languages, name="languages"),
]
api = [
    path("exclusions/", endpoints.Exclusions.as_view(), name="api-exclusions"),
    path("exclusions/undo/", endpoints.UndoReason.as_view(), name="api-exclusions-undo"),
    path("exclusions/<int:pk>/undo/", endpoints.UndoExclusion.as_view(), name="api-exclusion-undo"),
    path("exclusions/languages/", endpoints.Languages.as_view(), name="api-languages"),
]
