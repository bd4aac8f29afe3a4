from django.urls import path

from training.experiments import api as endpoints
from training.experiments import views

pages = [
    path("experiments/", views.experiments, name="experiments"),
    path("experiments/<int:pk>/", views.experiment, name="experiment"),
    path("experiments/<int:pk>/change/", views.change, name="experiment-change"),
    path("experiments/<int:pk>/files/<str:name>", views.file, name="experiment-file"),
]
api = [
    path("experiments/", endpoints.Experiments.as_view(), name="api-experiments"),
    path("experiments/estimate/", endpoints.Estimate.as_view(), name="api-experiment-estimate"),
    path("experiments/<int:pk>/", endpoints.ExperimentDetail.as_view(), name="api-experiment"),
    path("experiments/<int:pk>/cells/", endpoints.Cells.as_view(), name="api-experiment-cells"),
    path("experiments/<int:pk>/cancel/", endpoints.Cancel.as_view(), name="api-experiment-cancel"),
    path("experiments/<int:pk>/resume/", endpoints.Resume.as_view(), name="api-experiment-resume"),
    path("experiments/<int:pk>/files/<str:name>", endpoints.ReportFile.as_view(), name="api-experiment-file"),
]
