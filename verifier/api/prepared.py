"""Solvers that a model keeps from one call to the next, found again by the value of the errors."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import fields, is_dataclass
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from verifier import solvers
from verifier.core.errors import Allowed
from verifier.core.ridge.labels.enclosed_witness import EnclosedWitnessSolver
from verifier.core.solver import Fit, Method, Solver

MOST_KEPT = 4
"""Each may be as large as the training data."""

_turns: WeakKeyDictionary[Solver, AbstractContextManager[Any]] = WeakKeyDictionary()


class PreparedSolvers:
    """The solvers of one fit, the latest used first. Safe from several threads. A copy or a pickle starts empty."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: list[Solver] = []

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return PreparedSolvers, ()

    def solver(self, fit: Fit, errors: Sequence[Allowed], method: Method) -> Solver:
        """`errors` are resolved anew for each call, so an array that the caller has changed in place is seen."""
        with self._lock:
            matches = (each for each in self._kept if each.method == method and same(each.errors, tuple(errors)))
            found = next(matches, None)
            if found is None:
                found = solvers.prepare(fit, errors, method)
                if not isinstance(found, EnclosedWitnessSolver) or method.precision is not None:
                    _turns[found] = threading.RLock()
            self._kept = [found, *(each for each in self._kept if each is not found)][:MOST_KEPT]
            return found


def turn_at(solver: Solver) -> AbstractContextManager[Any]:
    """Held while a kept solver works. Ridge under label errors serves threads at once; any other, one at a time."""
    return _turns.get(solver) or nullcontext()


def same(first: Any, second: Any) -> bool:
    """Equality in full, through dataclasses, arrays and containers. The order of a dict counts."""
    if type(first) is not type(second):
        return False
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, dict):
        return same(tuple(first.items()), tuple(second.items()))
    if isinstance(first, tuple | list):
        return len(first) == len(second) and all(map(same, first, second))
    if is_dataclass(first):
        return all(same(getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    return bool(first == second)
