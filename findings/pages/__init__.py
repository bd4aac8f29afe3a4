"""The findings as pages, API endpoints and downloads."""
