"""Proposals for logistic regression, which the core confirms."""
