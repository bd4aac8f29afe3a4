"""A project's home: where it stands in the loop."""
