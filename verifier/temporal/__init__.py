"""Confident learning, panels and the three predicates on labels over time."""
