"""Runs of self-training: one job, with one task a round."""
