"""Arrays and data frames as a design matrix: numbers stay, and text becomes one-hot with every level kept."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Indices, Numbers
from verifier.core.feature import Feature
from verifier.core.ridge.fixed_effects.feature import AbsorbedFeature
from verifier.exceptions import InputError
from verifier.tables.categories import distinct, merge, mostly_numbers, plain_number, value_key, value_text
from verifier.tables.fill import Fill
from verifier.tables.numbers import array_numbers, is_number, row_place, to_array
from verifier.tables.text import count, fold, listing, quote, suggestion, tidy

MAX_LEVELS = 2_000
MAX_WIDTH = 5_000
MAX_CELLS = 1_000_000_000
ROWS_TO_SPOT_IDS = 20

_Grid: TypeAlias = "pd.DataFrame | NDArray[Any]"
_Column: TypeAlias = "pd.Series[Any] | NDArray[Any]"


@dataclass(frozen=True)
class Encoded:
    """Rows × width numbers with no intercept column.

    `unseen` gives the reason for each row with a category never seen in training. That category's columns are all 0.
    `made_up` names the columns of numbers that were filled here, but had no blank in training.
    """

    numbers: Numbers
    unseen: dict[int, str]
    absorbed: Indices | None = None
    """Each row's level of the absorbed feature, if there is one; −1 for a level that was never seen."""
    made_up: tuple[str, ...] = ()


class Encoding:
    """The columns learned from a training table. `names` and `is_number` have one entry a design column."""

    def __init__(
        self, features: Sequence[Feature], notes: Sequence[str] = (), *, by_name: bool = True, fill: Fill | None = None
    ) -> None:
        self.features = tuple(features)
        self.notes = tuple(notes)
        self.names = tuple(name for feature in self.features for name in feature.columns)
        self.is_number: NDArray[np.bool_] = np.array(
            [feature.levels is None for feature in self.features for _ in feature.columns], dtype=bool
        )
        self.by_name, self.fill = by_name, fill
        self._given = list(fill.blanks) if fill else [feature.name for feature in features]
        self._places = [{value_key(level): at for at, level in enumerate(each.levels or ())} for each in features]

    @classmethod
    def learn(
        cls,
        data: object,
        *,
        categorical: Sequence[str] = (),
        absorb: str | None = None,
        fills: bool = False,
        what: str = "X",
    ) -> tuple["Encoding", Encoded]:
        """The encoding of a training table, and the table in it. `categorical` names number columns to make one-hot."""
        grid = _as_grid(data, what, width=None)
        if len(grid) == 0:
            raise InputError(f"{what} has no rows. Give at least one training row.")
        _check_size(grid.shape[0], grid.shape[1], what)
        names = _column_names(grid)
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise InputError(f"{what} has more than one column named {listing(repeated)}. Rename or remove the copies.")
        wanted = [categorical] if isinstance(categorical, str) else categorical
        columns = {name: _column(grid, position) for position, name in enumerate(names)}
        declared = {names[find_column(names, str(name), what)] for name in wanted}
        absorbed = None if absorb is None else names[find_column(names, absorb, what)]
        declared |= {name for name, column in columns.items() if _has_category_type(column) or name == absorbed}
        fill = Fill.learn(columns, declared, what) if fills else None
        features, notes = [], []
        for name, column in (fill.apply(list(columns.values()), what) if fill else columns).items():
            feature, merged = _learn_feature(column, name, name in declared, what, is_absorbed=name == absorbed)
            features.append(feature)
            notes += merged
        encoding = cls(features, notes, by_name=isinstance(grid, pd.DataFrame), fill=fill)
        return encoding, encoding.encode(grid, what=what)

    def encode(self, data: object, *, what: str = "X") -> Encoded:
        """New rows in this encoding: frames by column name, arrays by position. A C float64 array is not copied."""
        grid = _as_grid(data, what, width=len(self._given))
        positions = self._positions(grid, what)
        width = len(self.names)
        _check_size(len(grid), width, what)
        if isinstance(grid, np.ndarray) and all(each.levels is None for each in self.features) and not self.fill:
            numbers = array_numbers(grid, lambda cell: row_place(what, self.names[cell % width])(cell // width))
            return Encoded(numbers, {})
        values = np.zeros((len(grid), width))
        exact: dict[int, NDArray[np.object_]] = {}
        unseen: dict[int, str] = {}
        start, absorbed = 0, None
        columns = _columns(grid, positions)
        made_up: tuple[str, ...] = ()
        if self.fill:
            filled = self.fill.apply(columns, what)
            columns, made_up = list(filled.values()), self.fill.made_up(columns, filled)
        for feature, known, column in zip(self.features, self._places, columns, strict=True):
            if feature.levels is None:
                numbers = array_numbers(to_array(column, what), row_place(what, feature.name))
                values[:, start] = numbers.values
                if numbers.fractions is not None:
                    exact[start] = numbers.fractions
            elif isinstance(feature, AbsorbedFeature):
                absorbed = _level_positions(column, feature, known, what, unseen)
            else:
                levels = _level_positions(column, feature, known, what, unseen)
                rows = np.flatnonzero(levels >= 0)
                values[rows, start + levels[rows]] = 1.0
            start += 0 if isinstance(feature, AbsorbedFeature) else len(feature.levels or [None])
        return Encoded(Numbers(values, _all_fractions(values, exact)), dict(sorted(unseen.items())), absorbed, made_up)

    def _positions(self, grid: _Grid, what: str) -> list[int]:
        if self.by_name and isinstance(grid, pd.DataFrame):
            names = _column_names(grid)
            return [find_column(names, name, what) for name in self._given]
        if grid.shape[1] != len(self._given):
            raise InputError(
                f"{what} has {count(grid.shape[1], 'column')}, but the model was fitted on {len(self._given):,}. "
                "Give the same columns in the same order."
            )
        return list(range(len(self._given)))


def _as_grid(data: object, what: str, width: int | None) -> _Grid:
    """A frame or a two-dimensional array. A flat input is one column, or one row if the model has that many columns."""
    if not isinstance(data, pd.DataFrame | pd.Series) and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        data = data.to_frame() if width is None or (width == 1 and data.name is not None) else _series_grid(data, width)
    if isinstance(data, Mapping) and not hasattr(data, "toarray"):
        try:
            data = pd.DataFrame([data] if all(map(pd.api.types.is_scalar, data.values())) else dict(data))
        except ValueError:
            raise InputError(f"{what} has columns of different lengths. Give each one value a row.") from None
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        data = pd.DataFrame(data)
    if isinstance(data, pd.DataFrame):
        return data
    shape: Sequence[int] = getattr(data, "shape", [])
    if len(shape) == 2:
        _check_size(shape[0], shape[1], what)  # Before a sparse matrix is made dense.
    array = to_array(data, what)
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.ndim == 1 and array.dtype == object and any(np.ndim(row) for row in array):
        raise InputError(f"{what} has rows of different lengths. Give every row the same number of values.")
    if array.ndim == 1:
        return array.reshape(-1, 1) if width in (None, 1) else array.reshape((1, -1) if array.size else (0, width or 0))
    if array.ndim != 2:
        found = f"has shape {array.shape}" if array.ndim else f"is {quote(data)}"
        raise InputError(f"{what} {found}. Give a data frame or a two-dimensional array with one row a case.")
    return array


def _series_grid(series: "pd.Series[Any]", width: int) -> object:
    is_row = all(isinstance(label, str) for label in series.index) and (width > 1 or len(series) == 1)
    return series.to_frame().T if is_row else series.to_numpy()


def _column_names(grid: _Grid) -> list[str]:
    if isinstance(grid, pd.DataFrame):
        return [tidy(str(name)) for name in grid.columns]
    return [f"x{position}" for position in range(grid.shape[1])]


def _column(grid: _Grid, position: int) -> _Column:
    return grid.iloc[:, position] if isinstance(grid, pd.DataFrame) else grid[:, position]


def _columns(grid: _Grid, positions: Sequence[int]) -> list[_Column]:
    if isinstance(grid, pd.DataFrame) and len(grid) == 1 and not grid.columns.has_duplicates:
        return [grid[name] for name in grid.columns[positions]]  # quicker than iloc, which counts for one row
    return [_column(grid, position) for position in positions]


def find_column(names: list[str], name: str, what: str) -> int:
    """The column with exactly this name or, failing that, with this name in another letter case."""
    matches = [position for position, other in enumerate(names) if other == name]
    matches = matches or [position for position, other in enumerate(names) if fold(other) == fold(name)]
    if not matches:
        raise InputError(f"{what} has no column {quote(name)}.{suggestion(name, names)} It has {listing(names)}.")
    if len(matches) > 1:
        raise InputError(f"{what} has more than one column named {quote(name)}. Rename or remove the copies.")
    return matches[0]


def _check_size(rows: int, width: int, what: str) -> None:
    if width > MAX_WIDTH:
        raise InputError(
            f"{what} makes {width:,} model columns, counting one for each category, and the limit is {MAX_WIDTH:,}. "
            "Use fewer columns, or join rare categories."
        )
    if rows * width > MAX_CELLS:
        raise InputError(
            f"{what} makes {rows:,} rows of {width:,} model columns, and the limit is {MAX_CELLS:,} cells. "
            "Use fewer columns or categories, or certify the decisions in parts."
        )


def _has_category_type(column: _Column) -> bool:
    is_dictionary = isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_dictionary(column.dtype.pyarrow_dtype)
    return is_dictionary or isinstance(column.dtype, pd.CategoricalDtype)


def _learn_feature(
    column: _Column, name: str, declared: bool, what: str, *, is_absorbed: bool
) -> tuple[Feature, list[str]]:
    if not declared and column.dtype.kind in "biufc":
        return Feature(name, None), []
    title = f"{what}, column {quote(name)}"
    codes, values = distinct(column, row_place(what, name))
    if not declared:
        if all(map(is_number, values)):
            return Feature(name, None), []
        _require_words(codes, values, name, what)
    found = merge(codes, values, title)
    if len(found.names) > MAX_LEVELS and not is_absorbed:
        raise InputError(
            f"{title} has {len(found.names):,} different values, each of which would become a model column, and the "
            f"limit is {MAX_LEVELS:,}. Leave it out if it holds ids or free text, or join rare categories. "
            f"For fixed effects, pass absorb={name!r}."
        )
    notes = list(found.notes)
    if len(found.names) == len(codes) >= ROWS_TO_SPOT_IDS:
        notes.append(f"{title} has a different value in every row. If it holds ids, leave it out of the features.")
    return (AbsorbedFeature if is_absorbed else Feature)(name, found.names), notes


def _require_words(codes: NDArray[np.intp], values: list[Any], name: str, what: str) -> None:
    """Refuses a column that is not plainly categories, such as numbers with a stray word among them."""

    def refuse(code: int, problem: str, remedy: str) -> InputError:
        place = row_place(what, name)(int((codes == code).argmax()))
        return InputError(
            f"{place}: {quote(values[code])} {problem}. {remedy}, or pass categorical=[{name!r}] to make each value "
            "a category."
        )

    for code, value in enumerate(values):
        if not isinstance(value, str | bytes) and not is_number(value):
            raise refuse(code, f"is a {type(value).__name__}", "Convert the column to numbers")
    numeric = [is_number(value) or plain_number(value_text(value)) is not None for value in values]
    if all(numeric):
        text = next(code for code, value in enumerate(values) if not is_number(value))
        raise refuse(text, "is a number stored as text", "Convert the column with pandas.to_numeric")
    if any(map(is_number, values)) or mostly_numbers(numeric, np.bincount(codes)):
        raise refuse(numeric.index(False), "is a word in a column of numbers", "Correct it, leave the row out")


def _level_positions(
    column: _Column, feature: Feature, known: Mapping[str, int], what: str, unseen: dict[int, str]
) -> NDArray[np.intp]:
    """Each row's level, or -1 with a reason added to `unseen`. `known` has the place of each level's key."""
    codes, values = distinct(column, row_place(what, feature.name))
    levels = np.array([known.get(value_key(value), -1) for value in values], dtype=np.intp)
    reasons = {
        code: f"{feature.name} is {quote(value_text(values[code]))}, a category never seen in training"
        for code in np.flatnonzero(levels < 0).tolist()
    }
    by_row: NDArray[np.intp] = levels[codes]
    for row in np.flatnonzero(by_row < 0).tolist():
        unseen.setdefault(row, reasons[codes[row]])
    return by_row


def _all_fractions(values: NDArray[np.float64], exact: dict[int, NDArray[np.object_]]) -> NDArray[np.object_] | None:
    if not exact:
        return None
    columns = (exact[j] if j in exact else Numbers(values[:, j]).as_fractions() for j in range(values.shape[1]))
    return np.column_stack(list(columns))
