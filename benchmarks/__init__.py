"""Measurements of speed, memory and tightness."""
