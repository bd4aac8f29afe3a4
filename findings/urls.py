from django.urls import path

from findings import api as endpoints
from findings import serializers, views

pages = [
    path("findings/", views.overview, name="findings"),
    path("findings/drug/", views.drug, name="findings-drug"),
    path("findings/signals/", views.signals, name="findings-signals"),
    path("findings/serious/", views.serious, name="findings-serious"),
    path("findings/sentences/", views.sentences, name="findings-sentences"),
    path("findings/sentences/<int:pk>/", views.correct, name="findings-correct"),
    path("findings/update/", views.update, name="findings-update"),
    path("findings/files/<name>", views.file, name="findings-file"),
]

_TABLES = {
    "findings": (serializers.FindingSerializer, "Each drug, effect and kind, most posts first."),
    "drugs": (serializers.DrugSerializer, "Each drug, most posts first."),
    "serious": (serializers.FindingSerializer, "The harms on the list of serious events, from a single post up."),
    "signals": (serializers.SignalSerializer, "Reporting odds ratios with 95% intervals, from three posts up."),
    "outcomes": (serializers.SymptomOutcomeSerializer, "What became of each symptom under one `drug`."),
    "doses": (serializers.DoseSerializer, "The doses named for one `drug`."),
    "trend": (serializers.PeriodSerializer, "One `drug`'s dated posts by month or year."),
    "sentences": (serializers.EvidenceSerializer, "The posts behind a number, less those being labelled blind."),
}
api = [
    *(
        path(
            "findings/" if name == "findings" else f"findings/{name}/",
            endpoints.table_view(name, *table),
            name="api-findings" if name == "findings" else f"api-findings-{name}",
        )
        for name, table in _TABLES.items()
    ),
    path("findings/heat-map/", endpoints.HeatMap.as_view(), name="api-findings-heat-map"),
    path("findings/update/", endpoints.Update.as_view(), name="api-findings-update"),
    path("findings/serious-events/", endpoints.SeriousEvents.as_view(), name="api-serious-events"),
    path("findings/files/<name>", endpoints.File.as_view(), name="api-findings-file"),
    path("posts/<int:pk>/correction/", endpoints.Correction.as_view(), name="api-findings-correction"),
]
