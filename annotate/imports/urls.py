from django.urls import path

from annotate.imports import api as endpoints
from annotate.imports import lexicon_api, lexicon_views, views

pages = [
    path("imports/", views.imports, name="imports"),
    path("imports/columns/", views.columns, name="stored-columns"),
    path("imports/<int:pk>/", views.one_import, name="import"),
    path("imports/<int:pk>/discard/", views.discard, name="import-discard"),
    path("imports/<int:pk>/undo/", views.undo, name="import-undo"),
    path("dictionaries/imports/", lexicon_views.term_imports, name="dictionary-imports"),
    path("findings/vocabulary/", lexicon_views.vocabulary, name="vocabulary"),
    path("lexicons/<int:pk>/undo/", lexicon_views.undo, name="lexicon-undo"),
]
api = [
    path("imports/", endpoints.Imports.as_view(), name="api-imports"),
    path("imports/<int:pk>/", endpoints.ImportDetail.as_view(), name="api-import"),
    path("imports/<int:pk>/preview/", endpoints.ImportPreview.as_view(), name="api-import-preview"),
    path("imports/<int:pk>/start/", endpoints.ImportStart.as_view(), name="api-import-start"),
    path("imports/<int:pk>/undo/", endpoints.ImportUndo.as_view(), name="api-import-undo"),
    path("columns/", endpoints.Columns.as_view(), name="api-stored-columns"),
    path("dictionaries/imports/", lexicon_api.TermImports.as_view(), name="api-dictionary-imports"),
    path("dictionaries/imports/<int:pk>/undo/", lexicon_api.Undo.as_view(kind="terms"), name="api-dictionary-undo"),
    path("vocabulary/", lexicon_api.Vocabularies.as_view(), name="api-vocabulary"),
    path("vocabulary/imports/", lexicon_api.VocabularyImports.as_view(), name="api-vocabulary-imports"),
    path("vocabulary/imports/<int:pk>/undo/", lexicon_api.Undo.as_view(kind="vocabulary"), name="api-vocabulary-undo"),
]
