"""Bringing posts and labels in from files, and undoing it."""
