from typing import Any

from django.db import migrations
from django.db.models import F, Q

REFERENCES = {
    "Checkpoint": ["latest_id", "best_id", "teacher_id"],
    "TrainedModel": ["file_id", "filter_file_id"],
    "TrainedReader": ["file_id"],
}


def move_files(apps: Any, schema_editor: Any) -> None:
    Blob, BlobChunk = apps.get_model("annotate", "Blob"), apps.get_model("annotate", "BlobChunk")
    chunks = apps.get_model("training", "ModelChunk").objects
    columns = [(apps.get_model("training", table).objects, name) for table, own in REFERENCES.items() for name in own]
    for file in apps.get_model("training", "ModelFile").objects.order_by("pk"):
        blob = Blob.objects.create(project_id=file.project_id, job_id=file.job_id, size=file.size, name="model")
        for pk in list(chunks.filter(file=file).order_by("pk").values_list("pk", flat=True)):
            BlobChunk.objects.create(blob=blob, data=chunks.get(pk=pk).data)
            chunks.filter(pk=pk).delete()
        # Negative for now, since a blob's id can be that of a file which has yet to move.
        for rows, name in columns:
            rows.filter(**{name: file.pk}).update(**{name: -blob.pk})
    for rows, name in columns:
        rows.update(**{name: -F(name)})


def mark_those_set_aside(apps: Any, schema_editor: Any) -> None:
    lost = Q(verdict__contains="did not take over") | Q(verdict__endswith="stayed.")
    models = apps.get_model("training", "TrainedModel").objects
    models.filter(lost).exclude(verdict__startswith="A manager").update(set_aside=True)


class Migration(migrations.Migration):
    dependencies = [("training", "0009_free_model_files")]

    operations = [
        migrations.RunPython(move_files, migrations.RunPython.noop),
        migrations.RunPython(mark_those_set_aside, migrations.RunPython.noop),
    ]
