"""Proofs of fragile verdicts under errors beyond labels: a changed dataset, and its equations solved exactly."""

from fractions import Fraction

from flint import fmpq_mat

from verifier.arithmetic.exact import setting_text
from verifier.certificate.cells import Json
from verifier.multiplicity.beyond.changes import Changes
from verifier.multiplicity.beyond.exact_fit import ExactFit, fraction_of, rationals
from verifier.multiplicity.beyond.result import BeyondResult


class Witnesses:
    def __init__(self, result: BeyondResult) -> None:
        self._result, self._problem, self._classes = result, result._problem, result._request.model._classes
        self._fit = ExactFit(self._problem)

    def proof(self, index: int) -> tuple[list[list[Json]], list[Fraction]]:
        """For a fragile claim: its `changes`, and w with A′ w = x."""
        changes = self._result.changes(index)
        assert changes is not None, "every fragile verdict has a witness"
        return self._listed(changes), self._solution(changes, index)

    def _listed(self, changes: Changes) -> list[list[Json]]:
        """Rows that change in the same way share an item."""
        problem = self._problem
        shifts: dict[tuple[int, int], dict[str, str]] = {}
        for model, row, feature, new in changes.cells:
            shifts.setdefault((model, row), {})[feature] = self._shift(row, problem.column_of(feature), new)
        edits: list[tuple[int, int, Json]] = [(model, row, {"shifts": moved}) for (model, row), moved in shifts.items()]
        edits += [(model, row, {}) for model, row in changes.removed]
        edits += [
            (
                model,
                row,
                {"label": self._label(new)} if self._classes else {"shift": self._shift(row, problem.width, new)},
            )
            for model, row, new in changes.labels
        ]
        items: list[dict[str, Json]] = [{} for _ in self._result.declared]
        for model, row, edit in edits:
            items[model].setdefault(repr(edit), {"rows": [], **edit})["rows"].append(int(row))
        listed = [list(each.values()) for each in items]
        for model, copies, features, label in changes.added:
            cells = {name: cell if isinstance(cell, str) else setting_text(cell) for name, cell in features.items()}
            listed[model].append({"copies": int(copies), "cells": cells, "label": self._label(label)})
        return listed

    def _shift(self, row: int, column: int, new: Fraction) -> str:
        return setting_text(new - self._problem.cells([row], column).as_fractions()[0])

    def _label(self, value: Fraction) -> str:
        return self._classes.names[value > 0] if self._classes else setting_text(value)

    def _solution(self, changes: Changes, index: int) -> list[Fraction]:
        """A′ may be singular, but a witness always determines x. Columns that are not needed get 0."""
        problem = self._problem
        x = rationals(problem.vectors(self._result._request.queries[[index]]).as_fractions()[0])
        equations = zip(self._fit.refit(changes).equations, x, strict=True)
        reduced, rank = fmpq_mat([[*line[:-1], side] for line, side in equations]).rref()
        w = [Fraction(0)] * problem.system.width
        for line in reduced.tolist()[:rank]:
            pivot = next(column for column, entry in enumerate(line) if entry)
            w[problem.columns[pivot]] = fraction_of(line[-1])
        return w
