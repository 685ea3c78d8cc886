"""Searches for ridge regression."""
