"""Noisy features, missing rows and spurious rows, for which there are proved and attained ranges."""
