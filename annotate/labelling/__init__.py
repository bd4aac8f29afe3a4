"""Labelling: the next post, saving, history and adjudication."""
