"""How estimates are written."""


def percent(share: float) -> str:
    """Give a small share one decimal, and never show one that is above nothing as 0%."""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"
