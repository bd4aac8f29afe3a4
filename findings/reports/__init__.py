"""The study report: one frozen HTML file with the methods, tables and limits of a project."""
