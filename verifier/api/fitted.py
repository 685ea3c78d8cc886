"""All that a `Model` holds: the core's fit, and what ties it to the user's own table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from verifier.api.assumptions import Assumptions, Estimator
from verifier.api.fingerprints import digest
from verifier.api.per_row import Rows
from verifier.api.prepared import PreparedSolvers
from verifier.api.question import Question
from verifier.api.units import log_labels
from verifier.core.arithmetic.numbers import Floats, Indices, Numbers, take
from verifier.core.bounds import Bounds
from verifier.core.feature import Feature
from verifier.core.kernel_ridge.fit import KernelFit
from verifier.core.kernel_ridge.kernel import Kernel
from verifier.core.queries import Queries
from verifier.core.ridge.fixed_effects.fit import GroupedQueries, GroupedTraining
from verifier.core.solver import Fit
from verifier.core.training import Labels, TrainingSet
from verifier.solvers import fit_of
from verifier.tables.classes import Classes
from verifier.tables.encoding import Encoded
from verifier.tables.kept_table import KeptTable

INTERCEPT = "(intercept)"


class Encoder(Protocol):
    def encode(self, data: object, *, what: str) -> Encoded:
        """Raw rows as the design's columns. `what` names the table in messages."""


class AgreementCheck(Protocol):
    def review(self, question: Question, bounds: Bounds, budget: int) -> tuple[Estimator, dict[int, str]]:
        """Withdraws from `bounds` what does not carry over to the estimator. Returns the reason for each such row."""

    def room(self, question: Question, bounds: Bounds) -> Floats:
        """For each decision, how far the estimator's score may be from the exact one after a refit."""


@dataclass(frozen=True, eq=False)
class Fitted:
    fit: Fit
    classes: Classes | None
    encoder: Encoder
    rows: Rows
    ids: pd.Index[Any]
    notes: tuple[str, ...] = ()
    assumptions: Assumptions = field(default_factory=Assumptions)
    agreement: AgreementCheck | None = None
    kept: KeptTable | None = None
    """The training file, in a model that was loaded or is about to be saved."""
    unlogged: Numbers | None = None
    """The labels themselves, if the fit is to their logarithms."""
    prepared: PreparedSolvers = field(default_factory=PreparedSolvers, init=False, repr=False)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """Of the training data in use, and apart from it, of how the model is made from data."""
        training, fill, labels = self.fit.training, self.assumptions.fill, self.labels
        cells = take(training.design, np.s_[:, int(training.intercept) :])
        named = (labels.names, labels.index) if isinstance(labels, Classes) else labels
        how = self.fit.family, self.fit.ridge, training.intercept, training.standardize, fill and dict(fill.medians)
        levels = [training.level_of] if isinstance(training, GroupedTraining) else []
        return {
            "data": digest(training.features, cells, training.weights, training.merged.set_of, named, *levels),
            "model": digest(
                self.coefficient_names,
                how,
                *["logarithm"] * self.log_label,
                *filter(None, [self.kernel, self.assumptions.absorbed]),
            ),
        }

    @property
    def labels(self) -> Classes | Numbers:
        return self.classes or self.amounts

    @property
    def amounts(self) -> Numbers:
        """The labels in their own units, or the codes of classes."""
        return self.unlogged or self.fit.training.labels.codes

    @property
    def log_label(self) -> bool:
        return self.unlogged is not None

    @property
    def kernel(self) -> Kernel | None:
        return self.fit.kernel if isinstance(self.fit, KernelFit) else None

    @property
    def log_odds(self) -> bool:
        """Whether that is what the scores are."""
        return self.fit.family == "logistic"

    @property
    def own_limit(self) -> tuple[Fraction | None, Fraction | None]:
        """The threshold and the cut-off that hold unless one is asked for. At most one is not None."""
        estimator = self.assumptions.estimator
        if estimator is not None and (estimator.threshold is not None or estimator.cutoff is not None):
            return estimator.threshold, estimator.cutoff
        return None, Fraction(1, 2) if self.log_odds else None

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        training = self.fit.training
        return (INTERCEPT,) * training.intercept + tuple(name for each in training.features for name in each.columns)

    def encode(self, X: object) -> Encoded:
        return self.encoder.encode(X, what="The decisions table")

    def queries(self, encoded: Encoded) -> Queries:
        if encoded.absorbed is not None:
            return GroupedQueries(encoded.numbers, None, levels=encoded.absorbed)
        return Queries.of_rows(encoded.numbers, intercept=self.fit.training.intercept)

    def assuming(self, **assumptions: Any) -> Fitted:
        return replace(self, assumptions=replace(self.assumptions, **assumptions))

    def refitted(self, *, ridge: Fraction | None = None, labels: Classes | Numbers | None = None) -> Fitted:
        """For the same raw rows. It is no longer the fit of any estimator that it came from."""
        training, unlogged = self.fit.training, self.unlogged
        if labels is not None:
            unlogged = coded(labels).codes if self.log_label else None
            training = _relabelled(training, log_labels(unlogged) if unlogged else coded(labels))
        fit = fit_of(self.fit.family, training, self.fit.ridge if ridge is None else ridge, self.kernel)
        classes = labels if isinstance(labels, Classes) else self.classes
        found = replace(self, fit=fit, classes=classes, agreement=None, unlogged=unlogged)
        if self.kept and ridge is not None:
            options = {flag: value for flag, value in self.kept.options.items() if flag != "--ridge"}
            found = replace(found, kept=replace(self.kept, options=options))
        estimator = self.assumptions.estimator
        return found.assuming(estimator=estimator and replace(estimator, difference=None))


def _relabelled(training: TrainingSet, labels: Labels) -> TrainingSet:
    rows, options = training.merged.set_of, {"intercept": training.intercept, "standardize": training.standardize}
    cells = take(training.design, np.s_[rows, int(training.intercept) :])
    absorbed = training.level_of if isinstance(training, GroupedTraining) else None
    return training_set(training.features, cells, take(training.weights, rows), labels, absorbed, **options)


def training_set(
    features: Sequence[Feature],
    cells: Numbers,
    weights: Numbers,
    labels: Labels,
    absorbed: Indices | None,
    *,
    intercept: bool,
    standardize: bool,
) -> TrainingSet:
    """`absorbed` has each row's level of the absorbed feature, whose intercepts stand in for the common one."""
    if absorbed is None:
        return TrainingSet(features, cells, weights, labels, intercept=intercept, standardize=standardize)
    return GroupedTraining(features, cells, weights, labels, absorbed, standardize=standardize)


def coded(labels: Classes | Numbers) -> Labels:
    """The core's own copy."""
    if isinstance(labels, Classes):
        return Labels.of_classes(labels.index, len(labels.values))
    return Labels(take(labels, np.arange(len(labels.values))))
