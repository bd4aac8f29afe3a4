"""Findings: what patients say about each drug."""
