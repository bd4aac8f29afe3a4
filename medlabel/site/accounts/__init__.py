"""People: accounts, one-time links, memberships and API tokens."""
