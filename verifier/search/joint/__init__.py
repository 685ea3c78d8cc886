"""Proposes sets of wrong labels and multipliers for `core/joint`."""
