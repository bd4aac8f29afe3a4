"""Readers of term lists and of published lexicons. They know nothing of Django."""
