"""Label a few patient posts, and learn what thousands say about each drug."""

__version__ = "0.1.0"
