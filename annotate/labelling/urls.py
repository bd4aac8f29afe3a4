from django.urls import path

from annotate.labelling import api as endpoints
from annotate.labelling import views

pages = [
    path("label/", views.label, name="label"),
    path("label/<int:pk>/", views.label, name="post"),
    path("label/<int:pk>/history/", views.history, name="post-history"),
    path("label/<int:pk>/history/<int:version>/restore/", views.restore, name="post-restore"),
    path("label/lists/<int:pk>/", views.read_list, name="reading-list"),
    path("label/guidelines/", views.guidelines, name="guidelines"),
    path("label/flags/", views.flags, name="flags"),
    path("label/flags/<int:pk>/", views.resolve, name="flag-resolve"),
    path("label/disputes/", views.adjudicate, name="disputes"),
    path("label/disputes/<int:pk>/", views.adjudicate, name="adjudicate"),
]
api = [
    path("next/", endpoints.Next.as_view(), name="api-next"),
    path("posts/<int:pk>/annotation/", endpoints.OwnAnnotation.as_view(), name="api-annotation"),
    path("disputes/next/", endpoints.NextDispute.as_view(), name="api-next-dispute"),
    path("posts/<int:pk>/adjudication/", endpoints.Adjudication.as_view(), name="api-adjudication"),
    path("posts/<int:pk>/adjudication/take/", endpoints.TakeVersion.as_view(), name="api-take-version"),
    path("posts/<int:pk>/history/", endpoints.History.as_view(), name="api-history"),
    path("posts/<int:pk>/history/<int:version>/restore/", endpoints.Restore.as_view(), name="api-restore"),
    path("posts/<int:pk>/flags/", endpoints.FlagPost.as_view(), name="api-flag-post"),
    path("posts/<int:pk>/terms/", endpoints.AddTerm.as_view(), name="api-add-term"),
    path("flags/", endpoints.Flags.as_view(), name="api-flags"),
    path("flags/<int:pk>/", endpoints.ResolveFlag.as_view(), name="api-flag"),
    path("span-concept/", endpoints.SpanConcept.as_view(), name="api-span-concept"),
    path("guidelines/", endpoints.Guidelines.as_view(), name="api-guidelines"),
]
