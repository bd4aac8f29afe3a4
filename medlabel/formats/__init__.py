"""Readers and writers of files. They take and return plain values, and know nothing of Django."""
