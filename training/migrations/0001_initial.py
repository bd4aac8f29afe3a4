import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('annotate', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Check',
            fields=[
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotate.project')),
                ('begun', models.DateTimeField()),
                ('gold', models.PositiveIntegerField()),
                ('curve', models.JSONField(default=list)),
                ('scored_on', models.PositiveIntegerField(default=0)),
                ('gain', models.JSONField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Summary',
            fields=[
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotate.project')),
                ('readings_stamp', models.CharField(blank=True, max_length=32)),
                ('corrections_stamp', models.CharField(blank=True, max_length=32)),
                ('updated', models.DateTimeField(blank=True, null=True)),
                ('notice', models.TextField(blank=True)),
                ('serious', models.JSONField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Experiment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('options', models.JSONField()),
                ('snapshot', models.BinaryField()),
                ('about', models.JSONField()),
                ('versions', models.JSONField(default=list)),
                ('finished_cells', models.PositiveIntegerField(default=0)),
                ('seconds', models.FloatField(default=0)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='experiments', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='ModelFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('size', models.BigIntegerField()),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotate.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='ModelChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='training.modelfile')),
            ],
        ),
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('run', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotate.job')),
                ('posts', models.JSONField()),
                ('record', models.JSONField(default=dict)),
                ('basis', models.CharField(max_length=32)),
                ('finished', models.BooleanField(default=False)),
                ('best', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.modelfile')),
                ('latest', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.modelfile')),
                ('teacher', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.modelfile')),
            ],
        ),
        migrations.CreateModel(
            name='Name',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(max_length=8)),
                ('text', models.CharField(blank=True, max_length=255)),
                ('code', models.CharField(blank=True, max_length=64)),
                ('organ', models.CharField(blank=True, max_length=255)),
                ('example', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Correction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('kind', models.PositiveSmallIntegerField(blank=True, null=True)),
                ('by', models.CharField(max_length=150)),
                ('post', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
                ('drug', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.name')),
                ('effect', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.name')),
            ],
        ),
        migrations.CreateModel(
            name='Reading',
            fields=[
                ('post', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotate.post')),
                ('head', models.BinaryField()),
                ('statements', models.BinaryField()),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveSmallIntegerField()),
                ('seconds', models.FloatField()),
                ('tagging_seconds', models.FloatField()),
                ('validation_f1', models.FloatField(blank=True, null=True)),
                ('base_f1', models.FloatField(blank=True, null=True)),
                ('best_round', models.PositiveSmallIntegerField()),
                ('sentences_added', models.PositiveIntegerField()),
                ('terms_learnt', models.PositiveIntegerField()),
                ('terms_queued', models.PositiveIntegerField(default=0)),
                ('sentences_flagged', models.PositiveIntegerField(default=0)),
                ('approved_terms', models.PositiveIntegerField()),
                ('rejected_terms', models.PositiveIntegerField()),
                ('reviewed_sentences', models.PositiveIntegerField()),
                ('notes', models.JSONField(default=list)),
                ('run', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='annotate.job')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='ReviewTerm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('usefulness', models.FloatField(default=0)),
                ('decided_by', models.CharField(blank=True, max_length=150)),
                ('decided', models.DateTimeField(blank=True, null=True)),
                ('term', models.CharField(max_length=255)),
                ('label', models.CharField(max_length=12)),
                ('count', models.PositiveIntegerField(blank=True, null=True)),
                ('share', models.FloatField(blank=True, null=True)),
                ('lower_bound', models.FloatField(blank=True, null=True)),
                ('proposed_by', models.CharField(blank=True, max_length=150)),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('approved', 'Approved'), ('rejected', 'Rejected')], default='waiting', max_length=10)),
                ('approved_label', models.CharField(blank=True, max_length=12)),
                ('added', models.BooleanField(default=False)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
                ('run', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotate.job')),
                ('round', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='terms', to='training.round')),
            ],
        ),
        migrations.CreateModel(
            name='ReviewSentence',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('usefulness', models.FloatField(default=0)),
                ('decided_by', models.CharField(blank=True, max_length=150)),
                ('decided', models.DateTimeField(blank=True, null=True)),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('spans', models.JSONField()),
                ('covers', models.JSONField()),
                ('why', models.TextField()),
                ('term', models.CharField(blank=True, max_length=255)),
                ('label', models.CharField(blank=True, max_length=12)),
                ('status', models.CharField(choices=[('waiting', 'Waiting'), ('accepted', 'Accepted'), ('corrected', 'Corrected'), ('dismissed', 'Dismissed')], default='waiting', max_length=10)),
                ('final_spans', models.JSONField(blank=True, null=True)),
                ('post', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
                ('round', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='sentences', to='training.round')),
            ],
        ),
        migrations.CreateModel(
            name='Scoring',
            fields=[
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='annotate.project')),
                ('until', models.BigIntegerField(default=0)),
                ('file', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.modelfile')),
            ],
        ),
        migrations.CreateModel(
            name='SettingTally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('merged', models.BooleanField()),
                ('dictionary_share', models.PositiveSmallIntegerField()),
                ('training_share', models.PositiveSmallIntegerField()),
                ('data', models.BinaryField()),
                ('experiment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='tallies', to='training.experiment')),
            ],
        ),
        migrations.CreateModel(
            name='SiderDrug',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sider_id', models.CharField(blank=True, max_length=16)),
                ('drug', models.CharField(blank=True, max_length=255)),
                ('effects', models.JSONField(default=list)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='TrainedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('automatic', models.BooleanField(default=False)),
                ('method', models.CharField(blank=True, max_length=16)),
                ('tagger', models.CharField(blank=True, max_length=16)),
                ('filter', models.CharField(blank=True, max_length=16)),
                ('labelled', models.PositiveIntegerField()),
                ('basis', models.CharField(max_length=32)),
                ('last_post', models.BigIntegerField()),
                ('seen_held_out', models.JSONField(default=list)),
                ('f1', models.FloatField(blank=True, null=True)),
                ('report', models.JSONField(default=dict)),
                ('verdict', models.TextField(blank=True)),
                ('current', models.BooleanField(default=False)),
                ('pinned', models.BooleanField(default=False)),
                ('kept', models.BooleanField(default=False)),
                ('suggested_until', models.BigIntegerField(default=0)),
                ('file', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='model', to='training.modelfile')),
                ('filter_file', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='filtering', to='training.modelfile')),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='trained_model', to='annotate.job')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='trained_models', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Use',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start', models.PositiveIntegerField()),
                ('end', models.PositiveIntegerField()),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
                ('term', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='training.reviewterm')),
            ],
        ),
        migrations.CreateModel(
            name='Cell',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('index', models.PositiveIntegerField()),
                ('done', models.BooleanField(default=False)),
                ('scores', models.JSONField(null=True)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotate.job')),
                ('experiment', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='cells', to='training.experiment')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('done', False)), fields=['experiment', 'index'], name='cell_to_do')],
                'constraints': [models.UniqueConstraint(fields=('experiment', 'index'), name='one_cell')],
            },
        ),
        migrations.AddConstraint(
            model_name='name',
            constraint=models.UniqueConstraint(fields=('project', 'role', 'text'), name='one_name'),
        ),
        migrations.AddConstraint(
            model_name='correction',
            constraint=models.UniqueConstraint(fields=('post', 'start', 'end'), name='one_correction'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('run', 'number'), name='one_round'),
        ),
        migrations.AddConstraint(
            model_name='reviewterm',
            constraint=models.UniqueConstraint(fields=('project', 'term', 'label'), name='one_review_term'),
        ),
        migrations.AddIndex(
            model_name='reviewsentence',
            index=models.Index(fields=['project', 'status', 'usefulness'], name='sentence_by_usefulness'),
        ),
        migrations.AddConstraint(
            model_name='reviewsentence',
            constraint=models.UniqueConstraint(fields=('post', 'start'), name='one_review_sentence'),
        ),
        migrations.AddConstraint(
            model_name='siderdrug',
            constraint=models.UniqueConstraint(fields=('project', 'sider_id'), name='one_sider_drug'),
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_model_number'),
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(condition=models.Q(('current', True)), fields=('project',), name='one_current_model'),
        ),
    ]
