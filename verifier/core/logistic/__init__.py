"""Logistic regression for two classes: the enclosed fit, its refits, and bounds under label errors."""
