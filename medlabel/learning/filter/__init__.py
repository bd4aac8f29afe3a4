"""The side-effect filter: whether a post reports a side effect at all."""
