"""Giving a project's posts and labels back as files."""
