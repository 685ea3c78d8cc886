"""What every model family and every solver provides. `verifier/solvers.py` says which solver answers what."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np

from verifier.core.arithmetic.ball import require_standard_rounding
from verifier.core.arithmetic.numbers import Mask
from verifier.core.bounds import Bounds
from verifier.core.changes import Changes
from verifier.core.errors import Allowed
from verifier.core.queries import Queries
from verifier.core.rules import Rule
from verifier.core.training import TrainingSet
from verifier.parallel import Advance, Progress, advancing, serial_blas

MethodName = Literal["exact", "verdicts", "box"]
Arithmetic = Literal["auto", "float", "interval", "rational"]
End = Literal["lower", "upper"]


@dataclass(frozen=True)
class Method:
    name: MethodName = "exact"
    arithmetic: Arithmetic = "auto"
    precision: int | None = None
    hasty: bool = False
    """For one of many jobs in a row. It may leave more unknown."""

    @property
    def encloses(self) -> bool:
        """Whether float64 enclosures go first."""
        return self.arithmetic in ("auto", "interval") and self.precision is None


class Fit(ABC):
    """A model of one family, fitted exactly to a training set with the penalty `ridge`."""

    family: str

    def __init__(self, training: TrainingSet, ridge: Fraction) -> None:
        self.training, self.ridge = training, ridge

    @abstractmethod
    def determines(self, queries: Queries) -> Mask:
        """Exactly whether the training data gives each query one score."""


class Solver(ABC):
    """Prepared once for a fit and its errors. Whatever the queries share is kept from one call to the next."""

    passes = 1
    """How often `bound` advances over each query."""

    def __init__(self, fit: Fit, errors: Sequence[Allowed], method: Method) -> None:
        self.fit, self.errors, self.method = fit, tuple(errors), method
        self.budget = sum(allowed.budget for allowed in errors)

    def blank(self, count: int) -> Bounds:
        return Bounds.unknown(count, keep_fractions=self.method.arithmetic == "rational")

    def answer(self, queries: Queries, rule: Rule, unseen: Mask, progress: Progress | None = None) -> Bounds:
        """`unseen` marks the queries that have no score because of a category. Equal queries are bounded once."""
        require_standard_rounding()
        determined = self.fit.determines(queries) & ~unseen
        wanted = queries if determined.all() else queries[determined]
        distinct = None if self.method.name == "box" else wanted.distinct()  # the box costs less than merging
        if distinct is not None and len(distinct.first) < len(wanted):
            wanted = wanted[distinct.first]
        with np.errstate(all="ignore"), serial_blas():  # overflow only widens an enclosure
            found = self.bound(wanted, rule, advancing(progress, len(wanted) * self.passes, len(queries)))
        if distinct is not None:
            found = found[distinct.set_of]
        if progress is not None:
            progress(len(queries), len(queries))
        if determined.all():
            return found
        bounds = self.blank(len(queries))
        bounds[determined], bounds.determined[:] = found, determined
        return bounds

    @abstractmethod
    def bound(self, queries: Queries, rule: Rule, advance: Advance) -> Bounds:
        """For queries that the fit determines."""

    @abstractmethod
    def witness(self, query: Queries, rule: Rule, known: Bounds, end: End | None) -> Changes | None:
        """For one query and its bounds: `fewest_upper` errors that change its decision, or those that attain `end`."""
