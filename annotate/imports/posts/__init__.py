"""Importing posts and their labels."""
