"""Errors beyond labels: noisy features, missing rows and spurious rows (docs/beyond-labels-bounds.md)."""
