"""The engine's arrays as the text cells of a certificate's tables."""

from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.core.arithmetic.numbers import Numbers
from verifier.core.feature import Feature
from verifier.tables.classes import Classes
from verifier.tables.settings import setting_text

Json = dict[str, Any]


class Columns(dict[str, list[str]]):
    """A table being put together. `in_file` says whether the source file has a column of some name.

    Attributes:
        own: The columns that come from the question, and not from the source file.
    """

    def __init__(self, in_file: Callable[[str], bool] = lambda name: False) -> None:
        super().__init__()
        self._in_file = in_file
        self.own: list[str] = []

    def add(self, name: str, cells: list[str]) -> str:
        """Returns the column's name. Where `name` already has other cells, that is `name (2)` or the like."""
        numbered = (other for number in count(2) if not self._in_file(other := f"{name} ({number})"))
        chosen = next(each for each in chain([name], numbered) if self.get(each, cells) == cells)
        self[chosen] = cells
        return chosen

    def add_own(self, name: str, cells: list[str]) -> str:
        """Like `add`, under a name that cannot be taken for one of the source file's."""
        names = chain([name], (f"{name} ({number})" for number in count(2)))
        chosen = next(each for each in names if each not in self and not self._in_file(each))
        self[chosen] = cells
        self.own.append(chosen)
        return chosen

    def add_mask(self, name: str, mask: NDArray[np.bool_]) -> Json:
        """Returns the condition that selects these rows."""
        column = self.add_own(name, named_cells(["0", "1"], mask.astype(np.intp)))
        return {"column": column, "type": "number", "test": "=", "values": ["1"], "empty": False}

    def add_interval(self, name: str, low: Numbers, high: Numbers) -> Json:
        """Returns the interval. An end gets a column only if it differs from row to row."""
        ends = {"low": number_cells(low), "high": number_cells(high)}
        return {
            end: cells[0] if len(set(cells)) == 1 else {"column": self.add_own(f"{name}_{end}", cells)}
            for end, cells in ends.items()
        }


def number_cells(numbers: Numbers) -> list[str]:
    """One column of numbers, each as the shortest text that means it exactly."""
    if numbers.fractions is not None:
        return list(map(setting_text, numbers.fractions))
    distinct, index = np.unique(numbers.values + 0.0, return_inverse=True)  # adding 0 turns −0 into 0
    return named_cells([repr(value).removesuffix(".0") for value in distinct.tolist()], index)


def label_cells(labels: Classes | Numbers) -> list[str]:
    return number_cells(labels) if isinstance(labels, Numbers) else named_cells(labels.names, labels.index)


def named_cells(names: Sequence[str], index: NDArray[np.intp]) -> list[str]:
    return [names[position] for position in index.tolist()]


def unused_name(wanted: str, taken: Sequence[str]) -> str:
    while wanted in taken:
        wanted = f"({wanted})"
    return wanted


def feature_cells(features: Sequence[Feature], encoded: Numbers) -> dict[str, list[str]]:
    """Encoded rows, without an intercept, as the table they came from. The encoding forgets an unseen category."""
    columns, start = {}, 0
    for feature in features:
        if feature.levels is None:
            exact = None if encoded.fractions is None else encoded.fractions[:, start]
            columns[feature.name] = number_cells(Numbers(encoded.values[:, start], exact))
        else:
            block = encoded.values[:, start : start + len(feature.levels)]
            names = [*feature.levels, unused_name("(unseen)", feature.levels)]
            columns[feature.name] = named_cells(names, np.where(block.any(axis=1), block.argmax(axis=1), -1))
        start += len(feature.levels or [None])
    return columns
