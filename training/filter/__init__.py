"""The side-effect filter: which posts report a side effect at all."""
