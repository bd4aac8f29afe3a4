from django.urls import path

from training.review import api as endpoints
from training.review import views

pages = [
    path("review/", views.terms, name="review"),
    path("review/sentences/", views.sentences, name="review-sentences"),
]
api = [
    path("review/terms/", endpoints.Terms.as_view(), name="api-review-terms"),
    path("review/sentences/", endpoints.Sentences.as_view(), name="api-review-sentences"),
    path("review/sentences/<int:pk>/", endpoints.Correction.as_view(), name="api-review-sentence"),
]
