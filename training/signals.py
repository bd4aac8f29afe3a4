"""What this app tells the apps above it. Each signal gives `project_id`."""

from django.dispatch import Signal

# A run has finished, a manager has chosen a reader, or a language model has read posts. So it is time for the
# findings to take the reader in use. Live retraining does not send it.
run_finished = Signal()
