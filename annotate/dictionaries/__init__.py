"""The terms of each class: the starter lists, and what a project adds and removes."""
