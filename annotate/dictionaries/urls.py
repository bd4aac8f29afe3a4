from django.urls import path

from annotate.dictionaries import api as endpoints
from annotate.dictionaries import views

pages = [
    path("dictionaries/", views.browse, name="dictionaries"),
    path("dictionaries/change/", views.change, name="dictionary-change"),
    path("dictionaries/imports/", views.imports, name="dictionary-imports"),
    path("dictionaries/imports/<int:pk>/undo/", views.undo, name="dictionary-undo"),
    path("dictionaries/export/", views.export, name="dictionary-export"),
]
api = [
    path("dictionaries/", endpoints.DictionaryList.as_view(), name="api-dictionaries"),
    path("dictionaries/terms/", endpoints.Terms.as_view(), name="api-dictionary-terms"),
    path("dictionaries/imports/", endpoints.Imports.as_view(), name="api-dictionary-imports"),
    path("dictionaries/imports/<int:pk>/undo/", endpoints.Undo.as_view(), name="api-dictionary-undo"),
    path("dictionaries/export/", endpoints.Export.as_view(), name="api-dictionary-export"),
]
