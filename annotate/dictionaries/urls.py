from django.urls import path

from annotate.dictionaries import api as endpoints
from annotate.dictionaries import views

pages = [
    path("dictionaries/", views.browse, name="dictionaries"),
    path("dictionaries/change/", views.change, name="dictionary-change"),
    path("dictionaries/history/", views.history, name="dictionary-history"),
    path("dictionaries/export/", views.export, name="dictionary-export"),
]
api = [
    path("dictionaries/", endpoints.DictionaryList.as_view(), name="api-dictionaries"),
    path("dictionaries/terms/", endpoints.Terms.as_view(), name="api-dictionary-terms"),
    path("dictionaries/history/", endpoints.History.as_view(), name="api-dictionary-history"),
    path("dictionaries/export/", endpoints.Export.as_view(), name="api-dictionary-export"),
]
