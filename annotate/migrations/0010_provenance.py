import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotate', '0009_job_past_cancelling'),
    ]

    operations = [
        migrations.CreateModel(
            name='ConceptParent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(max_length=255)),
                ('code', models.CharField(max_length=64)),
                ('parent', models.CharField(max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='ImportedLabels',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('suggestion', models.JSONField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='ImportedPost',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('details', models.JSONField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='ImportedTerm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name='PhraseChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('phrase', models.CharField(max_length=255)),
                ('code', models.CharField(blank=True, max_length=64)),
                ('name', models.CharField(blank=True, max_length=255)),
                ('undo', models.BooleanField(default=False)),
                ('by', models.CharField(blank=True, max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name='SiderDrug',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('sider_id', models.CharField(blank=True, max_length=16)),
                ('drug', models.CharField(blank=True, max_length=255)),
                ('effects', models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name='TermChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('add', 'added'), ('remove', 'removed'), ('move', 'moved'), ('withdraw', 'withdrew')], max_length=8)),
                ('label', models.CharField(max_length=12)),
                ('text', models.CharField(max_length=255)),
                ('to', models.CharField(blank=True, max_length=12)),
                ('by', models.CharField(blank=True, max_length=150)),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name='concept',
            name='one_concept',
        ),
        migrations.RemoveConstraint(
            model_name='synonym',
            name='one_synonym',
        ),
        migrations.AddField(
            model_name='concept',
            name='cause',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='concept_rows', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='concept',
            name='named',
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name='import',
            name='kind',
            field=models.CharField(choices=[('posts', 'Posts'), ('terms', 'Terms'), ('vocabulary', 'Vocabulary')], default='posts', max_length=10),
        ),
        migrations.AddField(
            model_name='import',
            name='undo_job',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotate.job'),
        ),
        migrations.AddField(
            model_name='synonym',
            name='cause',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='synonyms', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='term',
            name='by_person',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='term',
            name='cause',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='terms', to='annotate.import'),
        ),
        migrations.AddIndex(
            model_name='concept',
            index=models.Index(fields=['project', 'code'], name='concept_by_code'),
        ),
        migrations.AddIndex(
            model_name='synonym',
            index=models.Index(fields=['project', 'phrase'], name='synonym_by_phrase'),
        ),
        migrations.AddField(
            model_name='conceptparent',
            name='cause',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='concept_parents', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='conceptparent',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='concept_parents', to='annotate.project'),
        ),
        migrations.AddField(
            model_name='importedlabels',
            name='cause',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='importedlabels',
            name='post',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotate.post'),
        ),
        migrations.AddField(
            model_name='importedlabels',
            name='statement_check',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='imported', to='annotate.statementcheck'),
        ),
        migrations.AddField(
            model_name='importedlabels',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='imported', to='annotate.version'),
        ),
        migrations.AddField(
            model_name='importedpost',
            name='cause',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='posts', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='importedpost',
            name='post',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imported', to='annotate.post'),
        ),
        migrations.AddField(
            model_name='importedterm',
            name='cause',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='further_terms', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='importedterm',
            name='term',
            field=models.ForeignKey(on_delete=django.db.models.deletion.DO_NOTHING, related_name='further_imports', to='annotate.term'),
        ),
        migrations.AddField(
            model_name='phrasechange',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='phrase_changes', to='annotate.project'),
        ),
        migrations.AddField(
            model_name='siderdrug',
            name='cause',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sider_drugs', to='annotate.import'),
        ),
        migrations.AddField(
            model_name='siderdrug',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sider_drugs', to='annotate.project'),
        ),
        migrations.AddField(
            model_name='termchange',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='term_changes', to='annotate.project'),
        ),
        migrations.AddIndex(
            model_name='conceptparent',
            index=models.Index(fields=['project', 'code'], name='parent_by_code'),
        ),
        migrations.AddConstraint(
            model_name='importedterm',
            constraint=models.UniqueConstraint(fields=('cause', 'term'), name='one_imported_term'),
        ),
        migrations.AddIndex(
            model_name='phrasechange',
            index=models.Index(fields=['project', 'phrase'], name='phrase_history'),
        ),
    ]
