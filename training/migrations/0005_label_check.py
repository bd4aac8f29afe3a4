from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0004_readers")]

    operations = [migrations.RenameModel("Check", "LabelCheck")]
