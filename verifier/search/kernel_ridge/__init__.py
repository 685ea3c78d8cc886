"""Guesses for kernel ridge regression."""
