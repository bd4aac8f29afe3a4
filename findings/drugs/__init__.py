"""Where curators see what was counted as which drug, and merge, split, exclude and group drugs."""
