"""What `together` and `parity` share: from the single verdicts to the decisions as one problem, and back to words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from verifier import solvers
from verifier.api.answer import Answer
from verifier.api.cautions import cautioned, cautions_in, notebook_html, other_notes, with_cautions
from verifier.api.errors import listed
from verifier.api.fitted import Fitted
from verifier.api.prepared import turn_at
from verifier.api.result import Result, answer_of
from verifier.api.units import changes_in_units
from verifier.core.arithmetic.numbers import Floats, Mask
from verifier.core.changes import Changes
from verifier.core.joint.decisions import JointDecisions
from verifier.exceptions import InputError
from verifier.parallel import serial_blas
from verifier.search.joint.search import JointSearch
from verifier.solvers import Use
from verifier.tables.categories import value_text
from verifier.tables.classes import class_places
from verifier.tables.text import fold, quote

_SIDES = {"lower": 0, "below": 0, "at or below": 0, "higher": 1, "above": 1}


def require_joint(fitted: Fitted, errors: object, arithmetic: object) -> None:
    """Refuses before any work is done."""
    solvers.entry_for(fitted.fit, [each.kind for each in listed(errors)]).require(Use.JOINT)
    if arithmetic == "float":
        raise InputError("Float arithmetic proves nothing, so it cannot bound what changes together. Choose auto.")


def decision_code(fitted: Fitted, named: object, what: str) -> int:
    """0 for the decision that a lower score gives, and 1 for the other."""
    if fitted.classes is not None:
        return int(class_places(fitted.classes, [named], lambda _: what)[0])
    if fold(str(named)) not in _SIDES:
        raise InputError(f"{what} is {quote(named)}. For amounts, choose higher or lower.")
    return _SIDES[fold(str(named))]


def decision_name(answer: Answer, code: int) -> str:
    values = answer.question.decision_values or ("lower", "higher")
    return value_text(values[code])


@contextmanager
def solving(answer: Answer) -> Iterator[None]:
    with turn_at(answer.solver), np.errstate(all="ignore"), serial_blas():  # overflow only widens an enclosure
        yield


def in_label_units(answer: Answer, changes: Changes) -> Changes:
    fitted = answer.fitted
    if not fitted.log_label:
        return changes
    return changes_in_units(changes, answer.solver.errors, fitted.fit.training.labels, fitted.amounts)


def joint_decisions(answer: Answer, counted: Mask, side: int | None = None) -> JointDecisions:
    respond, solver, question = answer.entry.respond, answer.solver, answer.question
    assert respond is not None, "the table offers this use only with a response"
    return JointDecisions(
        solver,
        respond,
        JointSearch(),
        question.queries,
        question.rule,
        answer.bounds,
        counted=counted,
        side=side,
        doubts=_doubts(answer),
    )


def _doubts(answer: Answer) -> Floats | None:
    """How far the estimator, fitted again, may score from the exact refit. Of a disputed verdict nothing is known."""
    if answer.fitted.agreement is None:
        return None
    doubts = answer.fitted.agreement.room(answer.question, answer.bounds)
    doubts[list(answer.disputed)] = np.inf
    return doubts


class JointResult(ABC):
    """An answer about many decisions at once.

    Attributes:
        singly: The `Result` of `certify` for the same decisions, each under its own worst case.
        settings: What was assumed, as in the JSON output.
        notes: Sentences that a reader of the result should know. Any caution is first.
    """

    def __init__(self, singly: Result, asked: dict[str, Any], cautions: Sequence[str], notes: Sequence[str]) -> None:
        self.singly, cautions = singly, [*cautions_in(singly.settings), *cautions]
        self.settings = with_cautions(singly.settings | asked, cautions)
        self.notes = (*cautions, *notes, *other_notes(singly.notes, singly.settings))
        self._answer = answer_of(singly)

    @abstractmethod
    def to_frame(self) -> pd.DataFrame: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {cautioned(self.settings, self._headline())}>"

    def _repr_html_(self) -> str:
        return notebook_html(self.settings, self._headline(), self._shown().to_html(index=False, na_rep=""), self.notes)

    @abstractmethod
    def _headline(self) -> str: ...

    def _shown(self) -> pd.DataFrame:
        return self.to_frame()
