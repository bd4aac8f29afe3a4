"""What the machine does: runs, models, suggestions, review, experiments and findings."""
