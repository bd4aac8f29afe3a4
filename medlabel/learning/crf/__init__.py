"""The CRF: its features, training and decoding."""
