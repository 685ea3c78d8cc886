"""The vectors x whose scores x·θ are asked about: decisions, coefficients or contrasts."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from verifier.core.arithmetic.numbers import Floats, Numbers, take
from verifier.core.distinct import Distinct, exact_keys


@dataclass(frozen=True)
class Queries:
    """The intercept's column is kept apart, so that a large table of decisions need not be copied."""

    features: Numbers
    constant: Floats | None
    """The entry in the intercept's column, 0 or 1; None if the model has no intercept."""
    limits: Numbers | None = None
    """Each query's own threshold or epsilon, if the rule asks for that."""

    @classmethod
    def of_rows(cls, features: Numbers, *, intercept: bool) -> Queries:
        return cls(features, np.broadcast_to(1.0, len(features.values)) if intercept else None)

    @classmethod
    def of_design(cls, design: Numbers, *, intercept: bool) -> Queries:
        """From vectors that have the intercept's entry first."""
        if not intercept:
            return cls(design, None)
        return cls(take(design, np.s_[:, 1:]), design.values[:, 0].copy())

    def __len__(self) -> int:
        return len(self.features.values)

    def __getitem__(self, index: Any) -> Queries:
        constant = None if self.constant is None else self.constant[index]
        return Queries(take(self.features, index), constant, self.limits and take(self.limits, index))

    def design(self) -> Numbers:
        """The whole vectors, with the intercept's entry first."""
        if self.constant is None:
            return self.features
        values = np.column_stack([self.constant, self.features.values])
        if self.features.fractions is None:
            return Numbers(values)
        constant = np.array([Fraction(entry) for entry in self.constant.tolist()], dtype=object)
        return Numbers(values, np.column_stack([constant, self.features.fractions]))

    def distinct(self) -> Distinct:
        same_constant = self.constant is None or bool(self.constant.all())
        keys = exact_keys(self.features if same_constant else self.design())
        return Distinct.rows(np.column_stack([keys, exact_keys(self.limits)]) if self.limits else keys)
