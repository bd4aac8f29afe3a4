"""Audits: random samples that people read whole, and the estimates and intervals that follow from them."""
