"""A project's statement readers: reading posts with one, and training the next."""
