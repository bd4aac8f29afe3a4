"""κ, scores, the bootstrap, odds ratios and estimates."""
