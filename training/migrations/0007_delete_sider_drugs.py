from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("training", "0006_copy_sider_drugs")]
    operations = [migrations.DeleteModel(name="SiderDrug")]
