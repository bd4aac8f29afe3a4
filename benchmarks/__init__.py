"""Measurements through the interfaces that users call. Run one as `python -m benchmarks.NAME`."""
