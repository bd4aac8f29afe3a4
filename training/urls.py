"""The pages and the API under a project."""

from django.urls import include, path

from training.concepts import urls as concepts
from training.experiments import urls as experiments
from training.registry import urls as registry
from training.review import urls as review
from training.runs import urls as runs
from training.suggestions import urls as suggestions

pages = [
    path("", include(concepts.pages)),
    path("", include(experiments.pages)),
    path("", include(registry.pages)),
    path("", include(review.pages)),
    path("", include(runs.pages)),
    path("", include(suggestions.pages)),
]

api = [
    path("", include(concepts.api)),
    path("", include(experiments.api)),
    path("", include(registry.api)),
    path("", include(review.api)),
    path("", include(runs.api)),
    path("", include(suggestions.api)),
]
