"""A user's job for the baselines. `verifier` reads the files and settings; the encoding and the model are rebuilt."""

from dataclasses import replace
from typing import Any

import pandas as pd

from baselines.crosscheck import Case
from baselines.problem import decisions, state
from verifier.api.errors import LabelErrors
from verifier.api.model import fitted_of
from verifier.cli.training import Decisions, Training
from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.classes import Classes

MAX_COLUMNS = 100
MAX_PRODUCTS = 10_000_000


def case_of(training: Training, cases: Decisions, *, threshold: Any, epsilon: Any, **options: Any) -> Case:
    """`options` are the method, arithmetic and precision of the engine's second run."""
    levels = {name: _levels(training.X[name]) for name in training.X.columns}
    is_number = [own is None for own in levels.values() for _ in range(len(own) if own else 1)]
    _require_small(len(training.X), len(is_number) + 1)
    (errors,) = training.errors
    assert isinstance(errors, LabelErrors), "the flags state no other errors"
    rational, chosen = (
        training.model.certify(cases.X, errors, ids=cases.ids, threshold=threshold, epsilon=epsilon, **how)
        for how in ({"arithmetic": "rational"}, options)
    )
    settings = rational.settings
    labels, verified = (
        fitted_of(training.model).labels,
        fitted_of(training.model).assumptions.verified,
    )  # as --verified has left them
    problem = state(
        _encode(training.X, levels),
        labels.index.tolist() if isinstance(labels, Classes) else labels.as_fractions(),
        budget=settings["budget"],
        task=training.task.value,
        ridge=settings["ridge"],
        intercept=settings["intercept"],
        standardize=settings["standardize"],
        sample_weight=training.weights,
        is_number=is_number,
        where=errors.where if verified is None else errors.where & ~verified.mask,
        direction=errors.direction,
        delta=settings["delta"] and tuple(settings["delta"]),
        groups=None if errors.groups is None else list(map(value_key, errors.groups)),
        group_budgets={value_key(group): cap for group, cap in (settings["group_budgets"] or {}).items()},
    )
    problem = replace(problem, classes=tuple(labels.names)) if isinstance(labels, Classes) else problem
    rule = {name: settings[name] for name in ("threshold", "epsilon")}
    questions = [None if row is None else decisions(problem, [row], **rule)[0] for row in _encode(cases.X, levels)]
    return Case(cases.table.source.name, problem, cases.ids.tolist(), questions, rational, chosen)


def _levels(column: "pd.Series[Any]") -> list[str] | None:
    return sorted(set(map(value_key, column))) if isinstance(column.dtype, pd.CategoricalDtype) else None


def _encode(frame: pd.DataFrame, levels: dict[str, list[str] | None]) -> list[list[Any] | None]:
    """Each row with its categories one-hot, or None if training never saw one of them."""
    columns = [(frame[name].tolist(), own) for name, own in levels.items()]
    rows: list[list[Any] | None] = []
    for place in range(len(frame)):
        blocks = [
            [cells[place]] if own is None else [int(value_key(cells[place]) == level) for level in own]
            for cells, own in columns
        ]
        is_seen = all(own is None or any(block) for block, (_, own) in zip(blocks, columns, strict=True))
        rows.append([value for block in blocks for value in block] if is_seen else None)
    return rows


def _require_small(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns**2 > MAX_PRODUCTS:
        raise InputError(
            f"{rows:,} rows and {columns:,} coefficients are too large for every baseline. They work in fractions, "
            f"and take up to {MAX_COLUMNS} coefficients with rows × coefficients² up to {MAX_PRODUCTS:,}. "
            "Use a sample, or have `verifier certify --certificate` prove the results at full size."
        )
