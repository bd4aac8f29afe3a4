from django.urls import path

from training.runs import api as endpoints
from training.runs import views

pages = [
    path("train/", views.runs, name="runs"),
    path("train/runs/<int:pk>/", views.run, name="run"),
    path("train/runs/<int:pk>/f1.svg", views.f1_chart, name="run-chart"),
]
api = [
    path("runs/", endpoints.Runs.as_view(), name="api-runs"),
    path("runs/<int:pk>/", endpoints.RunDetail.as_view(), name="api-run"),
]
