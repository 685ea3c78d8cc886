"""Exact numbers and enclosures: the only code that reasons about rounding."""
