"""Stored models: their files and pages, which one serves, and tagging with it."""
