"""Stored models and readers: their files and pages, and which ones are in use."""
