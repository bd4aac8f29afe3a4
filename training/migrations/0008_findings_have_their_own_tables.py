from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0007_delete_sider_drugs"), ("findings", "0003_corrections_to_checks")]
    operations = [migrations.DeleteModel(name) for name in ("Correction", "Reading", "Name", "Summary")]
