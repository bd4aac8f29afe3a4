"""Labelling: the next post, saving, history, flags and adjudication."""
