"""Experiments: the paper's evaluation, on a snapshot of a project."""
