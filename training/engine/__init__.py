"""The mathematics of learning and tagging. It knows nothing of Django."""
