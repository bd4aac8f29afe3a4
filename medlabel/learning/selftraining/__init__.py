"""Rounds of self-training, and the terms and sentences that they offer for review."""
