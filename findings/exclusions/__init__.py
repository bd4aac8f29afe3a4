"""Leaving posts out of the findings, and finding those that are not in English."""
