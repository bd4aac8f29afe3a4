from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0005_label_check"), ("findings", "0003_corrections_to_checks")]
    operations = [migrations.DeleteModel(name) for name in ("Correction", "Reading", "Name", "Summary")]
