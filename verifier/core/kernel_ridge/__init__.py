"""Kernel ridge regression under label errors (docs/proofs/kernel-ridge.md)."""
