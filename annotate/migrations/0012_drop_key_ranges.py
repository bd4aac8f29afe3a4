from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotate", "0011_trace_earlier_imports")]

    operations = [
        migrations.RemoveField(
            model_name='import',
            name='after_post',
        ),
        migrations.RemoveField(
            model_name='import',
            name='concepts',
        ),
        migrations.RemoveField(
            model_name='import',
            name='last_post',
        ),
        migrations.RemoveField(
            model_name='term',
            name='job',
        ),
        migrations.DeleteModel(
            name='Joined',
        ),
    ]
