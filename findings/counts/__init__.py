"""Counting mentions with SQL: the tables of the findings, and the posts behind each number."""
