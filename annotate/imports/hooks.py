from django.dispatch import Signal

from annotate.jobs.kinds import JobKind, Queue

IMPORT = JobKind("import", "Import", Queue.FILES, "annotate.imports.job.run", "annotate.imports.job.ended")
UNDO = JobKind("undo-import", "Undoing an import", Queue.FILES, "annotate.imports.undo.run")

# Sent with `posts` (a queryset) and `since` before an import is undone. A receiver that keeps people's work on
# posts returns whether it has any that recent.
seeking_work = Signal()
