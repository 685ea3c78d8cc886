"""A fitted scikit-learn estimator as a model that can be certified."""
