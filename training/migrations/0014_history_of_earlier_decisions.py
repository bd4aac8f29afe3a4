from typing import Any

from django.db import migrations
from django.utils import timezone


def begin_histories(apps: Any, schema_editor: Any) -> None:
    PastDecision = apps.get_model("training", "PastDecision")
    for table, name, field, column in (
        ("ReviewTerm", "term", "label", "approved_label"),
        ("ReviewSentence", "sentence", "spans", "final_spans"),
    ):
        decided = apps.get_model("training", table).objects.exclude(status="waiting")
        first = [
            PastDecision(
                version=1,
                status=item.status,
                by=item.decided_by,
                created=item.decided or timezone.now(),
                **{name: item, field: getattr(item, column)},
            )
            for item in decided
        ]
        PastDecision.objects.bulk_create(first, 500)
        decided.update(version=1)


class Migration(migrations.Migration):
    dependencies = [("training", "0013_review_history")]

    operations = [migrations.RunPython(begin_histories, migrations.RunPython.noop)]
