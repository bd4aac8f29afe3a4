"""What this app tells the apps above it."""

from django.dispatch import Signal

# Sent with `project_id` when a run has finished, a manager has chosen a reader, or a language model has read posts.
# So it is time for the findings to take the reader in use. Live retraining does not send it.
run_finished = Signal()

# Sent with `project`, `reader_id` and `posts`. A receiver returns, by post, what that reader has already found in them.
seeking_readings = Signal()
