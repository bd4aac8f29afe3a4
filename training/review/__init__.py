"""The review queue: learnt terms and flagged sentences, and what people decide about them."""
