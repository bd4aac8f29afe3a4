"""What the machine does: runs and models, review, and experiments."""
