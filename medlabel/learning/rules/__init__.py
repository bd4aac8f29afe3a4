"""Patterns that read what a labelled post says of each drug."""
