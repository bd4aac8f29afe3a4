"""Background jobs: one mechanism for imports, runs, findings and experiments."""
