"""Keeping the model and what it says of each post in step with the labels."""
