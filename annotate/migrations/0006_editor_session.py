from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotate", "0005_blobs")]

    operations = [migrations.RenameField("annotation", "sitting", "editor_session")]
