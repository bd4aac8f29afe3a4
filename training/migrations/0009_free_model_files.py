"""Let the references to models' files go unchecked while the files move to the blob store."""

from typing import Any

from django.db import migrations, models

OLD: dict[str, Any] = {"to": "training.modelfile", "on_delete": models.CASCADE, "db_constraint": False}


class Migration(migrations.Migration):
    dependencies = [("training", "0008_findings_have_their_own_tables"), ("annotate", "0005_blobs")]

    operations = [
        migrations.DeleteModel("Scoring"),
        migrations.RemoveField("trainedmodel", "suggested_until"),
        migrations.RemoveField("trainedreader", "seen_held_out"),
        migrations.AddField("trainedmodel", "set_aside", models.BooleanField(default=False)),
        migrations.AddField("trainedreader", "set_aside", models.BooleanField(default=False)),
        migrations.AlterField("checkpoint", "latest", models.ForeignKey(**OLD, related_name="+")),
        migrations.AlterField("checkpoint", "best", models.ForeignKey(**OLD, related_name="+")),
        migrations.AlterField("checkpoint", "teacher", models.ForeignKey(**OLD, null=True, related_name="+")),
        migrations.AlterField("trainedmodel", "file", models.OneToOneField(**OLD, related_name="model")),
        migrations.AlterField("trainedmodel", "filter_file", models.ForeignKey(**OLD, null=True, related_name="filtering")),
        migrations.AlterField("trainedreader", "file", models.OneToOneField(**OLD, related_name="reader")),
    ]
