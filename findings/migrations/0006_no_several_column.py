from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('findings', '0005_confirmed_index'),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name='mention',
            name='mention_counted',
        ),
        migrations.RemoveField(
            model_name='mention',
            name='several',
        ),
        migrations.AddIndex(
            model_name='mention',
            index=models.Index(condition=models.Q(('counted', True)), fields=['edition', 'kind', 'drug', 'effect', 'confirmed', 'post', 'serious', 'confidence', 'gold', 'who', 'stopped', 'strength', 'date', 'source', 'counted', 'person', 'code', 'organ', 'dose'], name='mention_counted'),
        ),
    ]
