import annotate.models.projects
import django.db.models.deletion
import django.utils.timezone
import secrets
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project_id', models.BigIntegerField()),
                ('by', models.CharField(max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('scrubbed', models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=32)),
                ('queue', models.CharField(max_length=32)),
                ('params', models.JSONField(default=dict)),
                ('result', models.JSONField(blank=True, null=True)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('progress', models.FloatField(default=0)),
                ('message', models.TextField(blank=True)),
                ('cancelling', models.BooleanField(default=False)),
                ('claim', models.PositiveIntegerField(default=0)),
                ('worker', models.CharField(blank=True, max_length=255)),
                ('deaths', models.PositiveSmallIntegerField(default=0)),
                ('heartbeat', models.DateTimeField(default=django.utils.timezone.now)),
                ('due', models.DateTimeField(blank=True, null=True)),
                ('started_by', models.CharField(blank=True, max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('ended', models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Post',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=255)),
                ('text', models.TextField()),
                ('digest', models.BigIntegerField()),
                ('duplicate', models.BooleanField(default=False)),
                ('held_out', models.BooleanField(default=False)),
                ('double', models.BooleanField(default=False)),
                ('drug', models.CharField(blank=True, max_length=255)),
                ('date', models.DateField(blank=True, null=True)),
                ('source', models.CharField(blank=True, max_length=255)),
                ('author', models.CharField(blank=True, max_length=32)),
                ('side_effect', models.BooleanField(blank=True, null=True)),
                ('extra', models.JSONField(blank=True, null=True)),
                ('state', models.CharField(choices=[('open', 'Not labelled'), ('half', 'Waiting for a second annotator'), ('gold', 'Gold'), ('disputed', 'In dispute')], default='open', max_length=8)),
                ('finished', models.PositiveSmallIntegerField(default=0)),
                ('gold', models.JSONField(blank=True, null=True)),
                ('gold_covers', models.JSONField(blank=True, null=True)),
                ('claimed_by', models.CharField(blank=True, max_length=150)),
                ('claimed_until', models.DateTimeField(blank=True, null=True)),
                ('offered', models.JSONField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Worker',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255, unique=True)),
                ('seen', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('uploads', models.JSONField(default=list)),
                ('options', models.JSONField(default=dict)),
                ('report', models.JSONField(blank=True, null=True)),
                ('started_by', models.CharField(blank=True, max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('stored', models.DateTimeField(blank=True, null=True)),
                ('after_post', models.BigIntegerField(default=0)),
                ('last_post', models.BigIntegerField(default=0)),
                ('concepts', models.JSONField(default=list)),
                ('undone', models.BooleanField(default=False)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotate.job')),
            ],
        ),
        migrations.CreateModel(
            name='Joined',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('filled', models.JSONField(default=list)),
                ('replaced', models.JSONField(default=list)),
                ('cause', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='joined', to='annotate.import')),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
            ],
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(allow_unicode=True, max_length=80, unique=True)),
                ('name', models.CharField(max_length=80)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('guidelines', models.TextField(blank=True)),
                ('classes', models.JSONField(default=annotate.models.projects.all_labels)),
                ('double_percent', models.PositiveSmallIntegerField(default=10)),
                ('order', models.CharField(choices=[('model', 'What the model would learn most from'), ('random', 'Random'), ('side_effect', 'Most likely to report a side effect')], default='random', max_length=12)),
                ('coder', models.CharField(choices=[('nearest', 'By the nearest known phrases'), ('bert', 'By a fine-tuned BERT, which needs the neural extra and minutes to train')], default='nearest', max_length=8)),
                ('auto_train', models.BooleanField(default=True)),
                ('mask_identifiers', models.BooleanField(default=True)),
                ('is_demo', models.BooleanField(default=False)),
                ('author_key', models.CharField(default=secrets.token_hex, max_length=64)),
                ('dictionary_stamp', models.CharField(default=secrets.token_hex, max_length=64)),
            ],
            options={
                'ordering': ['slug'],
                'constraints': [models.CheckConstraint(condition=models.Q(('double_percent__lte', 100)), name='double_percent')],
            },
        ),
        migrations.AddField(
            model_name='post',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='posts', to='annotate.project'),
        ),
        migrations.CreateModel(
            name='Member',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.PositiveSmallIntegerField(choices=[(1, 'Annotator'), (2, 'Curator'), (3, 'Manager')])),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='annotate.project')),
            ],
        ),
        migrations.AddField(
            model_name='job',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='annotate.project'),
        ),
        migrations.AddField(
            model_name='import',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='annotate.project'),
        ),
        migrations.CreateModel(
            name='Flag',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('annotator', models.CharField(max_length=150)),
                ('note', models.TextField(max_length=2000)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('resolved_by', models.CharField(blank=True, max_length=150)),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='annotate.post')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='flags', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Concept',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=64)),
                ('name', models.CharField(max_length=255)),
                ('organ', models.CharField(blank=True, max_length=255)),
                ('source', models.CharField(blank=True, max_length=255)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='concepts', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Coding',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('phrase', models.CharField(max_length=255)),
                ('guess', models.CharField(blank=True, max_length=64)),
                ('confidence', models.FloatField(default=0)),
                ('decision', models.CharField(blank=True, max_length=64)),
                ('decided_by', models.CharField(blank=True, max_length=150)),
                ('decided', models.DateTimeField(blank=True, null=True)),
                ('posts', models.PositiveIntegerField(default=0)),
                ('example', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='codings', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Annotation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('annotator', models.CharField(max_length=150)),
                ('adjudicated', models.BooleanField(default=False)),
                ('status', models.CharField(choices=[('draft', 'Draft'), ('skipped', 'Skipped'), ('done', 'Done')], max_length=8)),
                ('spans', models.JSONField(default=list)),
                ('covers', models.JSONField(default=list)),
                ('draft', models.JSONField(blank=True, null=True)),
                ('version', models.PositiveIntegerField(default=0)),
                ('sitting', models.CharField(blank=True, max_length=64)),
                ('step', models.PositiveIntegerField(default=0)),
                ('updated', models.DateTimeField(default=django.utils.timezone.now)),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='annotate.post')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='annotations', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='ProposedTerm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.CharField(max_length=255)),
                ('label', models.CharField(max_length=12)),
                ('annotator', models.CharField(max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='proposed_terms', to='annotate.post')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='proposed_terms', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Synonym',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('phrase', models.CharField(max_length=255)),
                ('code', models.CharField(max_length=64)),
                ('votes', models.PositiveIntegerField(default=1)),
                ('source', models.CharField(max_length=255)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='synonyms', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Term',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=12)),
                ('text', models.CharField(max_length=255)),
                ('source', models.CharField(blank=True, max_length=255)),
                ('removed', models.BooleanField(default=False)),
                ('job', models.BigIntegerField(blank=True, null=True)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='terms', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='annotate.project')),
            ],
        ),
        migrations.CreateModel(
            name='UploadChunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.BinaryField()),
                ('upload', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='annotate.upload')),
            ],
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('annotator', models.CharField(max_length=150)),
                ('kind', models.CharField(choices=[('labelled', 'Labelled'), ('adjudicated', 'Adjudicated'), ('imported', 'Imported'), ('conflict', 'Conflict')], max_length=12)),
                ('spans', models.JSONField()),
                ('covers', models.JSONField()),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('post', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='annotate.post')),
            ],
        ),
        migrations.CreateModel(
            name='Suggestion',
            fields=[
                ('post', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='suggestion', serialize=False, to='annotate.post')),
                ('spans', models.JSONField(blank=True, null=True)),
                ('covers', models.JSONField(default=list)),
                ('model', models.CharField(blank=True, max_length=150)),
                ('priority', models.FloatField(default=0)),
                ('passed', models.BooleanField(default=False)),
                ('side_effect', models.FloatField(blank=True, null=True)),
                ('mistake', models.FloatField(blank=True, null=True)),
                ('mistake_spans', models.JSONField(blank=True, null=True)),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='suggestions', to='annotate.project')),
            ],
        ),
        migrations.AddIndex(
            model_name='post',
            index=models.Index(fields=['project', 'digest'], name='post_by_text'),
        ),
        migrations.AddIndex(
            model_name='post',
            index=models.Index(fields=['project', 'state', 'digest', 'held_out', 'double'], name='post_by_state'),
        ),
        migrations.AddIndex(
            model_name='post',
            index=models.Index(fields=['project', 'state', 'duplicate', 'double', 'held_out', 'digest'], name='post_by_lane'),
        ),
        migrations.AddIndex(
            model_name='post',
            index=models.Index(condition=models.Q(('claimed_until__isnull', False)), fields=['project', 'claimed_by'], name='post_by_claim'),
        ),
        migrations.AddConstraint(
            model_name='post',
            constraint=models.UniqueConstraint(fields=('project', 'key', 'digest'), name='post_is_id_and_text'),
        ),
        migrations.AddConstraint(
            model_name='member',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='one_role'),
        ),
        migrations.AddIndex(
            model_name='job',
            index=models.Index(fields=['status', 'queue'], name='job_by_status'),
        ),
        migrations.AddConstraint(
            model_name='job',
            constraint=models.UniqueConstraint(condition=models.Q(('due__isnull', False), ('status', 'queued')), fields=('project', 'kind'), name='one_scheduled_job'),
        ),
        migrations.AddConstraint(
            model_name='concept',
            constraint=models.UniqueConstraint(fields=('project', 'code'), name='one_concept'),
        ),
        migrations.AddConstraint(
            model_name='coding',
            constraint=models.UniqueConstraint(fields=('project', 'phrase'), name='one_coding'),
        ),
        migrations.AddIndex(
            model_name='annotation',
            index=models.Index(fields=['project', 'annotator', 'status', 'updated'], name='annotation_by_annotator'),
        ),
        migrations.AddConstraint(
            model_name='annotation',
            constraint=models.UniqueConstraint(condition=models.Q(('adjudicated', False)), fields=('post', 'annotator'), name='one_annotation_each'),
        ),
        migrations.AddConstraint(
            model_name='annotation',
            constraint=models.UniqueConstraint(condition=models.Q(('adjudicated', True)), fields=('post',), name='one_adjudication'),
        ),
        migrations.AddConstraint(
            model_name='proposedterm',
            constraint=models.UniqueConstraint(fields=('project', 'text', 'label'), name='one_proposed_term'),
        ),
        migrations.AddConstraint(
            model_name='synonym',
            constraint=models.UniqueConstraint(fields=('project', 'phrase', 'code', 'source'), name='one_synonym'),
        ),
        migrations.AddConstraint(
            model_name='term',
            constraint=models.UniqueConstraint(fields=('project', 'label', 'text'), name='one_term'),
        ),
        migrations.AddIndex(
            model_name='suggestion',
            index=models.Index(fields=['project', 'passed', 'priority'], name='suggestion_by_priority'),
        ),
        migrations.AddIndex(
            model_name='suggestion',
            index=models.Index(condition=models.Q(('side_effect__isnull', False)), fields=['project', 'passed', 'side_effect'], name='suggestion_next_by_effect'),
        ),
        migrations.AddIndex(
            model_name='suggestion',
            index=models.Index(fields=['project', 'side_effect'], name='suggestion_by_side_effect'),
        ),
        migrations.AddIndex(
            model_name='suggestion',
            index=models.Index(condition=models.Q(('mistake__isnull', False)), fields=['project', 'mistake'], name='suggestion_by_mistake'),
        ),
    ]
