from django.urls import path

from findings.pages import api as endpoints
from findings.pages import serializers, views

pages = [
    path("findings/", views.overview, name="findings"),
    path("findings/drug/", views.drug, name="findings-drug"),
    path("findings/signals/", views.signals, name="findings-signals"),
    path("findings/serious/", views.serious, name="findings-serious"),
    path("findings/sentences/", views.sentences, name="findings-sentences"),
    path("findings/split/", views.split, name="findings-split"),
    path("findings/changes/", views.changed, name="findings-changes"),
    path("findings/changes/dismiss/", views.dismiss, name="findings-dismiss"),
    path("findings/update/", views.update, name="findings-update"),
    path("findings/files/<name>", views.file, name="findings-file"),
]

_TABLES = {
    "findings": (serializers.FindingSerializer, "Each drug, effect and kind, most posts first."),
    "drugs": (serializers.DrugFindingsSerializer, "Each drug, most posts first."),
    "serious": (serializers.FindingSerializer, "The harms on the list of serious events, from a single post up."),
    "signals": (serializers.SignalSerializer, "Reporting odds ratios with 95% intervals, from three posts up."),
    "outcomes": (serializers.SymptomOutcomeSerializer, "What became of each symptom under one `drug`."),
    "doses": (serializers.DoseSerializer, "The doses named for one `drug`."),
    "trend": (serializers.PeriodSerializer, "One `drug`'s dated posts by month or year."),
    "stops": (serializers.FindingSerializer, "What people stopped or switched each drug for."),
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
    path("findings/sentences/", endpoints.Sentences.as_view(), name="api-findings-sentences"),
    path("findings/changes/", endpoints.Changes.as_view(), name="api-findings-changes"),
    path("findings/heat-map/", endpoints.HeatMap.as_view(), name="api-findings-heat-map"),
    path("findings/update/", endpoints.Update.as_view(), name="api-findings-update"),
    path("findings/serious-events/", endpoints.SeriousEvents.as_view(), name="api-serious-events"),
    path("findings/files/<name>", endpoints.File.as_view(), name="api-findings-file"),
]
