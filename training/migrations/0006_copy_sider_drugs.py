"""SIDER's drugs belong with the vocabularies, in `annotate`."""

from django.db import migrations
from django.utils import timezone


def forwards(apps, editor):
    Import, SiderDrug = (apps.get_model("annotate", name) for name in ("Import", "SiderDrug"))
    old = apps.get_model("training", "SiderDrug").objects
    for project in old.values_list("project", flat=True).distinct():
        rows = old.filter(project=project).values("sider_id", "drug", "effects")
        defaults = {"stored": timezone.now(), "report": {"concepts": 0, "synonyms": 0, "drugs": len(rows)}}
        record, _ = Import.objects.get_or_create(
            project_id=project, kind="vocabulary", name="SIDER", job=None, defaults=defaults
        )
        SiderDrug.objects.bulk_create(SiderDrug(project_id=project, cause=record, **row) for row in rows)


class Migration(migrations.Migration):
    dependencies = [("training", "0005_label_check"), ("annotate", "0011_trace_earlier_imports")]
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
