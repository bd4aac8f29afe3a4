"""Finding posts, and how far the labelling has come."""
