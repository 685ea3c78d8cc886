"""The columns of statsmodels' `exog` as the model's own: a column of ones is the intercept."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from verifier.adapters.statsmodels.formula import FittedFormula
from verifier.core.arithmetic.numbers import Floats, take_columns
from verifier.core.feature import Feature
from verifier.exceptions import InputError
from verifier.tables.encoding import Encoded, Encoding
from verifier.tables.text import quote, tidy


@dataclass(frozen=True)
class DesignEncoder:
    """Rows as `predict` takes them. The column of ones may be left out, as `add_constant` does for a single row."""

    whole: Encoding
    constant: int | None
    """The place of the column of ones in `whole`."""
    others: Encoding
    formula: FittedFormula | None

    @classmethod
    def of(cls, model: Any, exog: Floats, formula: FittedFormula | None) -> DesignEncoder:
        given, names = model.data.orig_exog, [tidy(str(name)) for name in model.exog_names]
        is_frame = isinstance(given, pd.DataFrame) and given.columns.nlevels == 1
        names = [tidy(str(name)) for name in given.columns] if is_frame else names
        if len(set(names)) < exog.shape[1]:
            raise InputError("Two columns of the model have the same name. Give each its own, and fit again.")
        constant = next(iter(np.flatnonzero((exog == 1).all(axis=0)).tolist()), None)
        features, by_name = [Feature(name, None) for name in names], is_frame or formula is not None
        others = [feature for place, feature in enumerate(features) if place != constant]
        return cls(Encoding(features, by_name=by_name), constant, Encoding(others, by_name=by_name), formula)

    def encode(self, data: object, *, what: str) -> Encoded:
        return self.encode_columns(self.formula.columns(data, what) if self.formula else data, what)

    def encode_columns(self, data: object, what: str) -> Encoded:
        if self.constant is None or not self._has_constant(data):
            return self.others.encode(data, what=what)
        numbers = self.whole.encode(data, what=what).numbers
        if (other := numbers.values[:, self.constant] != 1).any():
            row = int(other.argmax())
            raise InputError(
                f"{what}, row {row} (from 0): {quote(self.whole.names[self.constant])} is "
                f"{numbers.values[row, self.constant]:g}, but it is 1 in every training row, and so the intercept. "
                "Give the columns in the order of the fit, with 1 in that one."
            )
        return Encoded(take_columns(numbers, np.delete(np.arange(len(self.whole.names)), self.constant)), {})

    def _has_constant(self, data: Any) -> bool:
        assert self.constant is not None
        if isinstance(data, pd.DataFrame) and self.whole.by_name:
            return self.whole.names[self.constant] in (tidy(str(name)) for name in data.columns)
        try:
            shape = np.shape(data)
        except ValueError:  # rows of different lengths, which the encoding refuses
            return True
        is_column = len(shape) == 1 and len(self.others.names) == 1
        if is_column and shape == (2,):
            raise InputError("Two numbers could be one row with its constant, or two without. Give a list of rows.")
        return bool(shape) and not is_column and shape[-1] != len(self.others.names)
