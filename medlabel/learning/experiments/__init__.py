"""The paper's evaluation: its grid, splits, cells and tables."""
