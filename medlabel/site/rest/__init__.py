"""What the whole API shares: its JSON parser, its schema and the docs page."""
