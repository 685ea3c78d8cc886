"""Fitted statsmodels results as a model that can be certified."""
