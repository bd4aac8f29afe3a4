from django.urls import path

from training.suggestions import api as endpoints
from training.suggestions import views

pages = [
    path("train/retrain/", views.retrain, name="retrain"),
    path("train/curve/", views.learning_curve, name="learning-curve"),
    path("train/curve/curve.svg", views.curve_chart, name="learning-curve-chart"),
]
api = [
    path("retrain/", endpoints.Retraining.as_view(), name="api-retrain"),
    path("learning-curve/", endpoints.LearningCurve.as_view(), name="api-learning-curve"),
]
