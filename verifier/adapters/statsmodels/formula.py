"""A fitted formula, from patsy or formulaic: what it lets one row do to others, and the columns of new rows."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from verifier.adapters.statsmodels.expressions import Expression
from verifier.api.assumptions import Formula
from verifier.exceptions import InputError
from verifier.tables.text import quote


@dataclass(frozen=True)
class Term:
    factors: tuple[Expression, ...]
    columns: tuple[str, ...]


@dataclass(frozen=True)
class FittedFormula:
    text: str
    spec: Any
    """patsy's `DesignInfo` or formulaic's `ModelSpec`, for the right side."""
    label: Expression
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, model: Any) -> FittedFormula | None:
        if (given := getattr(model, "formula", None)) is None:
            return None
        data = model.data
        spec = getattr(data, "model_spec", None) or data.design_info  # the latter before version 0.15
        frame = getattr(data, "frame", ())
        names = [str(name) for name in (frame.dtype.names if isinstance(frame, np.ndarray) else _keys(frame))]
        terms = tuple(
            Term(tuple(Expression.of(_code(factor), names) for factor in term.factors), tuple(spec.column_names[span]))
            for term, span in spec.term_slices.items()
        )
        text = given.describe() if hasattr(given, "describe") else str(given)
        return cls(" ".join(text.split()), spec, Expression.of(str(model.endog_names), names), terms)

    @property
    def factors(self) -> list[Expression]:
        return list(dict.fromkeys(factor for term in self.terms for factor in term.factors))

    @property
    def learning(self) -> tuple[str, ...]:
        """The parts that other rows may bear on."""
        return tuple(each.code for each in (self.label, *self.factors) if not each.is_row_wise)

    def facts(self) -> Formula:
        readers = Counter(name for each in (self.label, *self._uses()) for name in each.variables)
        free = {
            term.columns[0]
            for term in self.terms
            if len(term.factors) == 1
            and term.columns == ((factor := term.factors[0]).code,)
            and factor.is_variable
            and all(readers[name] == 1 for name in factor.variables)
        }
        tied = (name for term in self.terms if term.factors and not _is_one(term) for name in term.columns)
        label = None if self.label.is_variable else self.label.code
        return Formula(self.text, label, tuple(name for name in tied if name not in free))

    def leaks(self) -> Iterator[str]:
        """A clause for each thing besides the coefficients that a wrong label could change."""
        if not self.label.is_row_wise:
            yield f"the left side {quote(self.label.code)} may make one row's label from those of others"
        readers = [factor for factor in self.factors if factor.variables & self.label.variables]
        if readers and self.label.variables <= {name for factor in readers for name in factor.variables}:
            yield from (f"the term {quote(factor.code)} is made from the labels" for factor in readers)

    def columns(self, data: object, what: str) -> pd.DataFrame:
        """The right side for each raw row. No row is dropped, and an unseen category is no reference level."""
        frame = _frame(data, what).reset_index(drop=True)
        try:
            with np.errstate(all="ignore"):
                matrix = self._by_formulaic(frame) if hasattr(self.spec, "get_model_matrix") else self._by_patsy(frame)
        except Exception as error:  # the formula's own code may raise anything
            problem = " ".join(str(getattr(error, "message", error)).split()).rstrip(".")
            raise InputError(
                f"{what} does not fit the formula {quote(self.text)}: {problem}. Give every variable of its right "
                "side, with no empty cell and only the categories seen in training."
            ) from None
        if len(matrix) != len(frame):
            raise InputError(
                f"{what} has {len(frame):,} rows, but the formula gives {len(matrix):,}. It reads something that is "
                "not a column of the table. Put that in the data, and fit again."
            )
        return pd.DataFrame(np.asarray(matrix, dtype=np.float64), columns=list(self.spec.column_names))

    def _by_patsy(self, frame: pd.DataFrame) -> Any:
        from patsy import build_design_matrices

        return build_design_matrices([self.spec], frame, NA_action="raise")[0]

    def _by_formulaic(self, frame: pd.DataFrame) -> Any:
        from formulaic.errors import DataMismatchWarning

        with warnings.catch_warnings(action="error", category=DataMismatchWarning):
            return self.spec.get_model_matrix(frame, na_action="raise")

    def _uses(self) -> Iterator[Expression]:
        return (factor for term in self.terms for factor in term.factors)


def _is_one(term: Term) -> bool:
    """formulaic's intercept."""
    return [factor.code for factor in term.factors] == ["1"]


def _keys(frame: Any) -> Any:
    return getattr(frame, "columns", frame if isinstance(frame, Mapping) else ())


def _code(factor: Any) -> str:
    return str(factor.expr if hasattr(factor, "expr") else factor.name())


def _frame(data: Any, what: str) -> pd.DataFrame:
    if isinstance(data, pd.Series):
        is_row = all(isinstance(label, str) for label in data.index)
        return data.to_frame().T.infer_objects() if is_row else data.to_frame()
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas"):
        return pd.DataFrame(data.to_pandas())
    try:
        is_row = isinstance(data, Mapping) and all(map(pd.api.types.is_scalar, data.values()))
        return pd.DataFrame([data] if is_row else data)
    except (TypeError, ValueError):
        raise InputError(f"{what} is {quote(data)}. Give a data frame with the formula's variables.") from None
