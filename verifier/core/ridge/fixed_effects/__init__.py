"""Least squares and ridge with an intercept for each group of rows (docs/proofs/fixed-effects.md)."""
