"""The pages and the API under a project."""

from django.urls import include, path

from annotate.agreement import urls as agreement
from annotate.dictionaries import urls as dictionaries
from annotate.exports import urls as exports
from annotate.imports import urls as imports
from annotate.jobs import urls as jobs
from annotate.labelling import urls as labelling
from annotate.posts import urls as posts
from annotate.projects import urls as projects

pages = [
    path("", include(agreement.pages)),
    path("", include(dictionaries.pages)),
    path("", include(exports.pages)),
    path("", include(imports.pages)),
    path("", include(jobs.pages)),
    path("", include(labelling.pages)),
    path("", include(posts.pages)),
    path("", include(projects.pages)),
]

api = [
    path("", include(labelling.api)),  # first, since every post waits on it
    path("", include(agreement.api)),
    path("", include(dictionaries.api)),
    path("", include(exports.api)),
    path("", include(imports.api)),
    path("", include(jobs.api)),
    path("", include(posts.api)),
    path("", include(projects.api)),
]
