"""The pages and the API under a project."""

from django.urls import URLPattern, URLResolver, include, path

from training.concepts import urls as concepts
from training.experiments import urls as experiments
from training.language_model.api import LanguageModelView
from training.language_model.views import language_model
from training.registry import api as registry_api
from training.registry import views as registry
from training.registry.models import TrainedReader
from training.review import api as review_api
from training.review import views as review
from training.runs import api as runs_api
from training.runs import views as runs
from training.suggestions.api import Tagging

_READERS = {"table": TrainedReader}

pages: list[URLPattern | URLResolver] = [
    path("", include(concepts.pages)),
    path("", include(experiments.pages)),
    path("train/", runs.runs, name="runs"),
    path("train/runs/<int:pk>/", runs.run, name="run"),
    path("train/runs/<int:pk>/f1.svg", runs.f1_chart, name="run-chart"),
    path("train/retrain/", runs.retrain, name="retrain"),
    path("train/curve/", runs.learning_curve, name="learning-curve"),
    path("train/curve/curve.svg", runs.curve_chart, name="learning-curve-chart"),
    path("train/models/", registry.listing, name="models"),
    path("train/models/<int:pk>/", registry.detail, name="model"),
    path("train/models/<int:pk>/file/", registry.download, name="model-file"),
    path("train/models/<int:pk>/choose/", registry.choose, name="model-choose"),
    path("train/readers/", registry.listing, _READERS, name="readers"),
    path("train/readers/<int:pk>/", registry.detail, _READERS, name="reader"),
    path("train/readers/<int:pk>/file/", registry.download, _READERS, name="reader-file"),
    path("train/readers/<int:pk>/choose/", registry.choose, _READERS, name="reader-choose"),
    path("train/language-model/", language_model, name="language-model"),
    path("review/", review.terms, name="review"),
    path("review/sentences/", review.sentences, name="review-sentences"),
]

api: list[URLPattern | URLResolver] = [
    path("", include(concepts.api)),
    path("", include(experiments.api)),
    path("runs/", runs_api.Runs.as_view(), name="api-runs"),
    path("runs/<int:pk>/", runs_api.RunDetail.as_view(), name="api-run"),
    path("retrain/", runs_api.Retraining.as_view(), name="api-retrain"),
    path("learning-curve/", runs_api.LearningCurve.as_view(), name="api-learning-curve"),
    path("models/", registry_api.Models.as_view(), name="api-models"),
    path("models/<int:pk>/", registry_api.ModelDetail.as_view(), name="api-model"),
    path("models/<int:pk>/file/", registry_api.ModelDownload.as_view(), name="api-model-file"),
    path("models/<int:pk>/choose/", registry_api.ModelChoice.as_view(), name="api-model-choose"),
    path("readers/", registry_api.Readers.as_view(), name="api-readers"),
    path("readers/<int:pk>/", registry_api.ReaderDetail.as_view(), name="api-reader"),
    path("readers/<int:pk>/file/", registry_api.ReaderDownload.as_view(), name="api-reader-file"),
    path("readers/<int:pk>/choose/", registry_api.ReaderChoice.as_view(), name="api-reader-choose"),
    path("language-model/", LanguageModelView.as_view(), name="api-language-model"),
    path("tag/", Tagging.as_view(), name="api-tag"),
    path("review/terms/", review_api.Terms.as_view(), name="api-review-terms"),
    path("review/sentences/", review_api.Sentences.as_view(), name="api-review-sentences"),
    path("review/sentences/<int:pk>/", review_api.Correction.as_view(), name="api-review-sentence"),
]
