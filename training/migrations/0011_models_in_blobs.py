from typing import Any

from django.db import migrations, models

BLOB: dict[str, Any] = {"to": "annotate.blob", "on_delete": models.CASCADE}


class Migration(migrations.Migration):
    dependencies = [("training", "0010_move_model_files")]

    operations = [
        migrations.AlterField("checkpoint", "latest", models.ForeignKey(**BLOB, related_name="+")),
        migrations.AlterField("checkpoint", "best", models.ForeignKey(**BLOB, related_name="+")),
        migrations.AlterField("checkpoint", "teacher", models.ForeignKey(**BLOB, null=True, related_name="+")),
        migrations.AlterField("trainedmodel", "file", models.OneToOneField(**BLOB, related_name="model")),
        migrations.AlterField("trainedmodel", "filter_file", models.ForeignKey(**BLOB, null=True, related_name="filtering")),
        migrations.AlterField("trainedreader", "file", models.OneToOneField(**BLOB, related_name="reader")),
        migrations.DeleteModel("ModelChunk"),
        migrations.DeleteModel("ModelFile"),
    ]
