from django.dispatch import Signal

from annotate.jobs.kinds import JobKind, Queue

IMPORT = JobKind(
    "vocabulary",
    "Importing a vocabulary",
    Queue.FILES,
    "training.concepts.importing.import_vocabulary",
    ended="annotate.dictionaries.files.drop_uploads",
)

# Sent with `project_id` when the vocabulary has changed or a phrase has been decided.
codes_changed = Signal()
