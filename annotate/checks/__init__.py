"""Checks: what people decide about single statements."""
