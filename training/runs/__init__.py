"""Training models: runs, live retraining and label checks."""
