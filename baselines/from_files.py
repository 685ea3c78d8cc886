"""A user's job for the baselines. `verifier` reads the files and settings; the encoding and the model are rebuilt."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from baselines.crosscheck import Case
from baselines.joint_crosscheck import JointCase
from baselines.logistic_check import ARITHMETICS, LogisticCase, threshold_of
from baselines.problem import Problem, Question, decisions, state
from baselines.row_check import RowErrors, RowsCase
from verifier.api.errors import LabelErrors
from verifier.api.model import fitted_of
from verifier.cli.training import Decisions, Training
from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.classes import Classes

MAX_COLUMNS = 100
MAX_PRODUCTS = 10_000_000


def case_of(
    training: Training, cases: Decisions, rule: dict[str, Any], **options: Any
) -> Case | LogisticCase | RowsCase:
    """`rule` has the cutoff, threshold and epsilon. `options` are for the engine's second run of a ridge model."""
    _require_small(len(training.X), len(training.model.coefficient_names) + (not training.model.intercept))
    _require_plain_units(training, rule)
    name, ids = cases.table.source.name, cases.ids.tolist()
    certify = partial(training.model.certify, cases.X, training.errors, ids=cases.ids, **rule)
    of_rows = [each for each in training.errors if isinstance(each, RowErrors)]
    if training.model.family == "logistic" or of_rows:
        shared = {"method": options["method"], "precision": options["precision"]}
        results = {str(each): [certify(arithmetic=each, **shared)] for each in ARITHMETICS}
        settings = results["auto"][0].settings
        if of_rows:
            stated = _stated(training, cases, settings, **{key: settings[key] for key in ("threshold", "epsilon")})
            return RowsCase(name, stated[0], ids, stated[1], results, of_rows, _all_levels(training))
        problem, questions = _stated(training, cases, settings, threshold=threshold_of(settings))
        return LogisticCase(name, problem, ids, questions, results)
    rational = certify(arithmetic="rational")
    edges = {key: rational.settings[key] for key in ("threshold", "epsilon")}
    problem, questions = _stated(training, cases, rational.settings, **edges)
    return Case(name, problem, ids, questions, rational, certify(**options))


def joint_case_of(
    training: Training, cases: Decisions, rule: dict[str, Any], groups: Any, limit: Fraction
) -> JointCase | None:
    """`groups` has two masks over the decisions, if there is a question of parity."""
    _require_small(len(training.X), len(training.model.coefficient_names) + (not training.model.intercept))
    _require_plain_units(training, rule)
    settings, (errors,) = training.model.certify(cases.X, training.errors, **rule).settings, training.errors
    assert isinstance(errors, LabelErrors), "the flags state no other errors"
    stated = _stated(training, cases, settings, **{key: settings[key] for key in ("threshold", "epsilon")})
    return JointCase.of(cases.table.source.name, *stated, training.model, cases.X, errors, groups, limit, **rule)


def _stated(
    training: Training, cases: Decisions, settings: dict[str, Any], **rule: Any
) -> tuple[Problem, list[Question | None]]:
    levels, labels = _all_levels(training), fitted_of(training.model).labels  # as --verified has left them
    is_number = [own is None for own in levels.values() for _ in range(len(own) if own else 1)]
    problem = state(
        _encode(training.X, levels),
        labels.index.tolist() if isinstance(labels, Classes) else labels.as_fractions(),
        task=training.task.value,
        ridge=settings["ridge"],
        intercept=settings["intercept"],
        standardize=settings["standardize"],
        sample_weight=training.weights,
        is_number=is_number,
        **_label_errors(training, settings),
    )
    problem = replace(problem, classes=tuple(labels.names)) if isinstance(labels, Classes) else problem
    questions = [None if row is None else decisions(problem, [row], **rule)[0] for row in _encode(cases.X, levels)]
    return problem, questions


def _label_errors(training: Training, settings: dict[str, Any]) -> dict[str, Any]:
    """As arguments of `state`. Where rows are removed or added, no label is wrong."""
    errors, verified = training.errors[0], fitted_of(training.model).assumptions.verified
    if not isinstance(errors, LabelErrors):
        return {"budget": 0, "delta": 0}
    return {
        "budget": settings["budget"],
        "where": np.asarray(errors.where) & (True if verified is None else ~verified.mask),
        "direction": errors.direction,
        "delta": settings["delta"] and tuple(settings["delta"]),
        "groups": None if errors.groups is None else list(map(value_key, errors.groups)),
        "group_budgets": {value_key(group): cap for group, cap in (settings["group_budgets"] or {}).items()},
    }


def _require_plain_units(training: Training, rule: dict[str, Any]) -> None:
    if training.model.absorb is not None:
        raise InputError("The baselines take no absorbed column. Use --categorical and --ridge 0 for the same model.")
    if training.model.log_label or "%" in f"{training.options.errors.delta}{rule.get('epsilon')}":
        raise InputError("The baselines take no logarithm and no percentage in --delta or --epsilon. Give amounts.")


def _all_levels(training: Training) -> dict[str, list[str] | None]:
    return {name: _levels(training.X[name]) for name in training.X.columns}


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
