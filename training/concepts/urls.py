from django.urls import path

from training.concepts import api as endpoints
from training.concepts import views

pages = [
    path("findings/vocabulary/options/", views.options, name="concept-options"),
    path("review/phrases/", views.review, name="review-phrases"),
    path("review/phrases/history/", views.history, name="phrase-history"),
    path("review/phrases/<int:pk>/", views.decide, name="review-phrase"),
]
api = [
    path("concepts/", endpoints.Concepts.as_view(), name="api-concepts"),
    path("code/", endpoints.Code.as_view(), name="api-code"),
    path("review/phrases/", endpoints.Phrases.as_view(), name="api-review-phrases"),
    path("review/phrases/history/", endpoints.PhraseHistory.as_view(), name="api-phrase-history"),
    path("review/phrases/<int:pk>/decision/", endpoints.PhraseDecision.as_view(), name="api-review-phrase"),
]
