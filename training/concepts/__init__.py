"""Concept coding: “couldn't sleep”, “up all night” and “insomnia” count as one thing."""
