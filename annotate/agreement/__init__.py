"""How well annotators agree: the κ report."""
