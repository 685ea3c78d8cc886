"""Raw rows through the steps of a pipeline, into the columns that its linear model sees."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from verifier.adapters.sklearn.leaks import leaves
from verifier.adapters.sklearn.pipeline import PipelineParts, is_idle, kind
from verifier.adapters.sklearn.replay import may_differ, replayed, same
from verifier.exceptions import InputError
from verifier.tables.text import printable, quote, tidy


@dataclass(frozen=True)
class Transformed:
    matrices: list[Any]
    """Dense or sparse, of float64 or float32, as the linear model reads them."""
    names: tuple[str, ...]
    unrepeated: str | None
    """A step whose `fit_transform` could not be made again, so that its `transform` stands in on trial."""


def training_columns(parts: PipelineParts, X: object, y: object) -> Transformed:
    """The columns that the linear model may have been fitted on.

    First come those that `Pipeline.fit` makes. If `transform` gives others they follow, since a pipeline may have been
    put together from steps that were fitted one by one.
    """
    for title, step in (leaf for named in parts.steps for leaf in leaves(*named)):
        if getattr(step, "sample_posterior", False):
            raise InputError(
                f"The step {quote(title)} fills in missing values at random, so the pipeline may decide one row in "
                "two ways. Fit it with sample_posterior=False."
            )
    with _refusals("X"):
        data = _own_copy(parts, X)
        names, unrepeated, differs = _column_names(data), None, False
        for title, step in parts.steps:
            output = _repeatable_transform(title, step, data)
            if may_differ(step):
                fitted_on = replayed(step, data, y, output)
                if fitted_on is None:
                    unrepeated = unrepeated or title
                elif fitted_on is not output:
                    output, differs = fitted_on, True
            data = output
            names = _column_names(data) or _output_names(step, names)
        matrix = _checked(parts, data)
    width = matrix.shape[1]
    distinct = _distinct(names if names and len(names) == width else _numbered(width))
    return Transformed([matrix, columns(parts, X, "X")] if differs else [matrix], distinct, unrepeated)


def columns(parts: PipelineParts, X: object, what: str) -> Any:
    """The columns that the linear model would decide these rows from."""
    if isinstance(X, pd.DataFrame | np.ndarray | list) and not len(X):
        return np.zeros((0, parts.final.n_features_in_))
    with _refusals(what):
        data = _own_copy(parts, X)
        for _, step in parts.steps:
            data = step.transform(data)
        return _checked(parts, data)


def reads_column(parts: PipelineParts, X: Any, column: Any) -> bool:
    """Whether moving that column's values to other rows changes what the linear model sees."""
    moved, shifted = X.copy(), np.roll(np.arange(len(X)), 1)
    if isinstance(X, pd.DataFrame):
        moved[column] = X[column].array.take(shifted)
    else:
        moved[:, column] = X[shifted, column]
    return not same(columns(parts, X, "X"), columns(parts, moved, "X"))


@contextmanager
def _refusals(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        said = printable(tidy(str(error)))
        said = said if len(said) <= 300 else said[:297] + "..."
        raise InputError(
            f"{what} cannot go through the estimator: {said} ({type(error).__name__}). "
            "Give rows that its predict method accepts."
        ) from error


def _own_copy(parts: PipelineParts, X: object) -> Any:
    """A copy, since steps with copy=False write into their input. A frame's columns are matched by name."""
    wanted = getattr(parts.steps[0][1] if parts.steps else parts.final, "feature_names_in_", None)
    if wanted is not None and isinstance(X, Mapping | pd.Series) and all(map(pd.api.types.is_scalar, dict(X).values())):
        X = pd.DataFrame([dict(X)])
    if wanted is not None and isinstance(X, pd.DataFrame) and set(wanted) <= set(X.columns):
        X = X[list(wanted)]
    return deepcopy(X)


def _checked(parts: PipelineParts, data: Any) -> Any:
    is_plain = type(data) is np.ndarray and data.dtype == np.float64 and not hasattr(parts.final, "feature_names_in_")
    if is_plain and data.shape[1:] == (parts.final.n_features_in_,) and data.size and np.isfinite(data).all():
        return data  # for one row, the checks below cost as much as its proof
    parts.final.predict(data)  # refuses other names, another width and missing values, as it would in use
    return check_array(data, accept_sparse="csr", dtype=[np.float64, np.float32])


def _repeatable_transform(title: str, step: Any, data: Any) -> Any:
    output = step.transform(deepcopy(data))
    runs_users_code = any(kind(leaf) in (None, "FunctionTransformer") for _, leaf in leaves(title, step))
    if runs_users_code and not same(output, step.transform(deepcopy(data))):
        raise InputError(
            f"The step {quote(title)} gives the same rows other values each time, so the pipeline may decide one row "
            "in two ways. Take the randomness out of its transform, and fit the pipeline again."
        )
    return output


def _column_names(data: object) -> list[str] | None:
    named = isinstance(data, pd.DataFrame) and all(isinstance(name, str) for name in data.columns)
    return list(data.columns) if named else None  # type: ignore[attr-defined]


def _output_names(step: Any, names: list[str] | None) -> list[str] | None:
    with suppress(AttributeError, TypeError, ValueError):  # a step need not name its output
        return [str(name) for name in step.get_feature_names_out(names)]
    if kind(step) != "ColumnTransformer":
        return None
    found = []  # one part that has no names need not cost the others theirs
    for title, part, _ in step.transformers_:
        width = len(range(step.output_indices_[title].stop)[step.output_indices_[title]])
        own = (_output_names(part, None) or _kept_names(part, width)) if width and not is_idle(part) else None
        found += [f"{title}__{name}" for name in own or _numbered(width)]
    return found


def _kept_names(step: Any, width: int) -> list[str] | None:
    """The input's names, where each output column can only stem from the one in its place."""
    names = list(getattr(step, "feature_names_in_", ()))
    in_place = width == 1 or isinstance(getattr(step, "func", None), np.ufunc)
    return names if in_place and len(names) == width else None


def _numbered(width: int) -> list[str]:
    return [f"x{position}" for position in range(width)]


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    tidied = [tidy(name) for name in names]
    times = Counter([*tidied, "(intercept)", ""])
    return tuple(name if times[name] == 1 else f"{name} (column {place})".lstrip() for place, name in enumerate(tidied))
