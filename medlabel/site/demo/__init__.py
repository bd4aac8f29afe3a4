"""A project of model-written, model-labelled posts, on which every page has something to show."""
