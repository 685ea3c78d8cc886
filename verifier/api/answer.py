"""The path of every question: resolve the errors, prepare a solver, and let it bound the queries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from verifier import solvers
from verifier.api.allowed import resolve
from verifier.api.assumptions import Assumptions
from verifier.api.cluster import run_on_cluster
from verifier.api.errors import ErrorModel, listed
from verifier.api.fingerprints import digest
from verifier.api.fitted import Fitted
from verifier.api.prepared import turn_at
from verifier.api.question import Question
from verifier.api.units import changes_in_units, predictions
from verifier.core.bounds import Bounds
from verifier.core.changes import Changes
from verifier.core.errors import AllowedLabels
from verifier.core.solver import End, Method, Solver
from verifier.core.verdict import verdicts
from verifier.parallel import Progress, serial_blas
from verifier.solvers import Entry, Use

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, eq=False)
class Answer:
    """All that a `Result` holds. Witnesses, certificates and reports are made from it."""

    fitted: Fitted
    stated: tuple[ErrorModel, ...]
    """The errors as the user gave them. `solver.errors` has each as it applies to the training rows."""
    solver: Solver
    question: Question
    bounds: Bounds
    assumptions: Assumptions
    disputed: Mapping[int, str]
    """The reason, for each verdict that was withdrawn because it may not hold for the user's estimator."""

    @cached_property
    def verdicts(self) -> NDArray[np.int8]:
        return verdicts(self.bounds.fewest_lower, self.bounds.fewest_upper, self.solver.budget)

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        errors = [(allowed.kind, allowed) for allowed in self.solver.errors]
        return self.fitted.fingerprints | {"errors": digest(errors)}

    @cached_property
    def shown(self) -> Bounds:
        """The bounds as the records have them. Only decisions leave the scale of a logarithm."""
        return (
            predictions(self.bounds) if self.fitted.log_label and self.question.subject == "decisions" else self.bounds
        )

    @property
    def entry(self) -> Entry:
        entry = solvers.entry_for(self.fitted.fit, [allowed.kind for allowed in self.solver.errors])
        return solvers.with_method(entry, self.solver.method)

    @property
    def only_labels(self) -> AllowedLabels | None:
        """The label errors, if there are no others."""
        first, *others = self.solver.errors
        return first if isinstance(first, AllowedLabels) and not others else None

    def labels_for(self, use: Use) -> AllowedLabels:
        """The label errors, for a use that takes no others."""
        self.entry.require(use)
        assert self.only_labels is not None, "the table offers this use for label errors alone"
        return self.only_labels

    def changes(self, index: int, end: End | None = None) -> Changes | None:
        with turn_at(self.solver), np.errstate(all="ignore"), serial_blas():
            found = self.solver.witness(self.question.queries[[index]], self.question.rule, self.bounds[[index]], end)
        if found is None or not self.fitted.log_label:
            return found
        return changes_in_units(found, self.solver.errors, self.fitted.fit.training.labels, self.fitted.amounts)

    def take(self, places: Sequence[int]) -> Answer:
        """The answers at these places."""
        rows, question = list(places), self.question

        def kept(reasons: Mapping[int, str]) -> dict[int, str]:
            return {new: reasons[old] for new, old in enumerate(rows) if old in reasons}

        part = replace(question, queries=question.queries[rows], ids=question.ids[rows], unseen=kept(question.unseen))
        return replace(self, question=part, bounds=self.bounds[rows], disputed=kept(self.disputed))


def ask(
    fitted: Fitted,
    question: Question,
    errors: object,
    method: Method,
    *uses: Use,
    progress: Progress | None = None,
    client: Client | None = None,
) -> Answer:
    """`uses` is what the question needs of a solver, beyond what the errors and the method say."""
    stated, estimator = listed(errors), fitted.assumptions.estimator
    uses += (Use.CLUSTER,) * (client is not None) + (Use.PREPROCESSING,) * bool(estimator and estimator.steps)
    solvers.entry_for(fitted.fit, [each.kind for each in stated]).require(*uses)
    prepare = fitted.prepared.solver if client is None else solvers.prepare  # one that has worked cannot be sent
    solver = prepare(fitted.fit, resolve(fitted, stated), method)
    return answer_with(solver, fitted, stated, question, progress, client)


def answer_with(
    solver: Solver,
    fitted: Fitted,
    stated: tuple[ErrorModel, ...],
    question: Question,
    progress: Progress | None = None,
    client: Client | None = None,
) -> Answer:
    unseen = np.zeros(len(question.queries), dtype=bool)
    unseen[list(question.unseen)] = True
    if client is None:
        with turn_at(solver):
            bounds = solver.answer(question.queries, question.rule, unseen, progress)
    else:
        bounds = run_on_cluster(client, solver, question.queries, question.rule, unseen, progress)
    if fitted.agreement is None:
        return Answer(fitted, stated, solver, question, bounds, fitted.assumptions, {})
    estimator, disputed = fitted.agreement.review(question, bounds, solver.budget)
    return Answer(fitted, stated, solver, question, bounds, replace(fitted.assumptions, estimator=estimator), disputed)
