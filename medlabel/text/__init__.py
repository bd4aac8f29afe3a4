"""Classes, spans, tokens and dictionary matching, as plain values with no Django."""
