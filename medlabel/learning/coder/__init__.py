"""Mapping a phrase to a concept."""
