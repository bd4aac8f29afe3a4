"""The statement reader."""
