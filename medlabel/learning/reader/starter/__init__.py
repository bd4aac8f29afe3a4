"""The model-written posts that the starter reader learns from, and the weights that it learnt."""
