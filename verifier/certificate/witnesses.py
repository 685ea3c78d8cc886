"""Proofs of fragile verdicts under errors beyond labels: a changed dataset, and its equations solved exactly."""

from fractions import Fraction

from flint import fmpq_mat

from verifier.api.answer import Answer
from verifier.certificate.cells import Json
from verifier.certificate.vectors import exact_solutions, hex_vector
from verifier.core.arithmetic.numbers import Indices
from verifier.core.changes import Changes
from verifier.core.ridge.beyond_labels.exact_refit import fraction_of, rationals, refit_exactly
from verifier.core.ridge.beyond_labels.solver import BeyondLabelsSolver
from verifier.tables.settings import setting_text


def exact_proof(answer: Answer, index: int, changes: Changes, of_score: Json) -> Json:
    """A fragile claim's proof, but for its `changes`. A′ may be singular, but a witness determines x."""
    assert isinstance(answer.solver, BeyondLabelsSolver), "under label errors the checker finds the witness itself"
    table = answer.solver.table
    x = rationals(table.vectors(answer.question.queries[[index]]).as_fractions()[0])
    equations = zip(refit_exactly(table, changes).equations, x, strict=True)
    reduced, rank = fmpq_mat([[*line[:-1], entry] for line, entry in equations]).rref()
    w = [Fraction(0)] * table.training.width  # columns that are not needed get 0
    for line in reduced.tolist()[:rank]:
        pivot = next(column for column, entry in enumerate(line) if entry)
        w[table.columns[pivot]] = fraction_of(line[-1])
    if answer.question.rule.kind == "epsilon":  # a witness may pass it by any small amount, counted from the score
        of_score = {"w": hex_vector(exact_solutions(table.fit, answer.question.queries[[index]])[0], len(table))}
    return {**of_score, "refit": hex_vector(w, len(table))}


def listed_changes(answer: Answer, changes: Changes, places: Indices) -> list[list[Json]]:
    """Rows that change in the same way share an item."""
    training, classes = answer.fitted.fit.training, answer.fitted.classes

    def label(value: Fraction) -> str:
        return classes.names[value > 0] if classes else setting_text(value)

    shifts: dict[tuple[int, int], dict[str, str]] = {}
    for model, row, feature, new in changes.cells:
        shifts.setdefault((model, row), {})[feature] = setting_text(new - training.cell(row, feature))
    edits: list[tuple[int, int, Json]] = [(model, row, {"shifts": moved}) for (model, row), moved in shifts.items()]
    edits += [(model, row, {}) for model, row in changes.removed]
    edits += [
        (model, row, {"label": label(new)} if classes else {"shift": setting_text(new - training.cell(row, None))})
        for model, row, new in changes.labels
    ]
    items: list[dict[str, Json]] = [{} for _ in answer.stated]
    for model, row, edit in sorted(edits, key=lambda each: places[each[1]]):
        items[model].setdefault(repr(edit), {"rows": [], **edit})["rows"].append(int(places[row]))
    listed = [list(each.values()) for each in items]
    for model, copies, features, code in changes.added:
        cells = {name: cell if isinstance(cell, str) else setting_text(cell) for name, cell in features.items()}
        listed[model].append({"copies": int(copies), "cells": cells, "label": label(code)})
    return listed
