from django.urls import path

from training.registry import api as endpoints
from training.registry import views

pages = [
    path("train/models/", views.models, name="models"),
    path("train/models/<int:pk>/", views.model, name="model"),
    path("train/models/<int:pk>/file/", views.download, name="model-file"),
    path("train/models/<int:pk>/choose/", views.choose, name="model-choose"),
]
api = [
    path("models/", endpoints.Models.as_view(), name="api-models"),
    path("models/<int:pk>/", endpoints.ModelDetail.as_view(), name="api-model"),
    path("models/<int:pk>/file/", endpoints.ModelDownload.as_view(), name="api-model-file"),
    path("models/<int:pk>/choose/", endpoints.ModelChoice.as_view(), name="api-model-choose"),
    path("tag/", endpoints.Tagging.as_view(), name="api-tag"),
]
