"""Format 1 kept each span as a list. It becomes an object with named keys."""

from importlib import import_module

from django.db import migrations


def forwards(apps, editor):
    rewrite = import_module("annotate.migrations.0003_keyed_spans").rewrite
    for column in ("spans", "final_spans"):
        rewrite(editor.connection, "training_reviewsentence", column)


class Migration(migrations.Migration):
    dependencies = [("training", "0002_statements_and_classes")]
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
