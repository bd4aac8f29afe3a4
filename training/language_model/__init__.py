"""The site's language model at work in a project: its job, page and API."""
