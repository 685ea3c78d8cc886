"""The model: its design X, weights, labels and penalties, as rebuilt from the training table."""

import operator
from collections.abc import Iterable
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, NamedTuple

from .reading import MAX_CLASSES, Exact, Table, fields, integers, need, number, positions, quote, texts, typed


class Design(NamedTuple):
    """The matrix X, stored without the zeros of its categories."""

    numbers: dict[int, list[Exact]]  # column of X -> its entries
    ones: list[list[int]]  # for the intercept and each category: the column of X that is 1 in each row; -1 if none


class Data(NamedTuple):
    design: Design
    weights: list[Exact]
    labels: list[Exact]  # amounts, or positions in the list of classes


class Model:
    def __init__(self, value: Any, train: Table, family: str) -> None:
        names = "features label classes weight verified ridge intercept standardize"
        further = ["kernel"] * (family == "kernel ridge")  # its prover reads that
        features, label, classes, weight, verified, ridge, intercept, standardize = fields(value, names, further)
        self.train, self.intercept = train, typed(intercept, bool, "intercept")
        self.names = ["(intercept)"] if intercept else []
        self.levels: dict[str, list[str] | None] = {}
        self.first_column: dict[str, int] = {}
        for feature in typed(features, list, "features"):
            name, levels = fields(feature, "column levels")
            cells = train.text(name)
            need(name not in self.levels, f"the feature {quote(name)} is listed twice")
            if levels is not None:
                need(sorted(texts(levels, "levels")) == sorted(set(cells)), f"{quote(name)} has other levels")
            self.levels[name], self.first_column[name] = levels, len(self.names)
            self.names += [name] if levels is None else [f"{name}={level}" for level in levels]

        self.classes = [] if classes is None else texts(classes, "classes")
        need(classes is None or 2 <= len(classes) <= MAX_CLASSES, f"there must be 2 to {MAX_CLASSES} classes")
        self.class_positions = positions(self.classes, "classes")
        self.verified = [""] * train.rows if verified is None else train.text(verified)
        labels = [checked or given for checked, given in zip(self.verified, train.text(label), strict=True)]
        self.labels = list(map(cache(self.label), labels))
        weights: list[Exact] = [1] * train.rows if weight is None else train.numbers(weight)
        need(any(weights) and min(weights) >= 0, "there must be rows, with weights of at least 0 and a positive sum")
        self.weights, self.ridge, self.standardize = weights, number(ridge), typed(standardize, bool, "standardize")
        need(self.ridge >= 0, "ridge must be at least 0")

        kinds = [quote(name) + ("" if levels is None else " (categories)") for name, levels in self.levels.items()]
        self.words = [
            f"The model is a {family} fit to the {train.rows} rows of train.csv, with penalty {ridge}"
            + (" on standardised numbers" if standardize else "")
            + (" and an unpenalised intercept" if intercept else " and no intercept")
            + ("." if weight is None else f", weighted by {quote(weight)}."),
            f"Its features are {', '.join(kinds) or 'none'}.",
            f"The label {quote(label)} is "
            + (f"one of {', '.join(map(quote, classes))}" if classes else "an amount")
            + (", coded -1 and +1." if len(self.classes) == 2 else "."),
        ]
        if verified is not None:
            checked, replaced = sum(map(bool, self.verified)), sum(map(operator.ne, labels, train.text(label)))
            self.words.append(
                f"The {checked} labels in {quote(verified)} are right; {replaced} replace the given ones."
            )

    @cached_property
    def data(self) -> Data:
        return Data(self.encode(self.train), self.weights, self.labels)

    @cached_property
    def penalties(self) -> list[Exact]:
        """The diagonal of λP."""
        found = [0 if self.intercept and column == 0 else self.ridge for column in range(len(self.names))]
        if self.standardize:
            for column, values in self.data.design.numbers.items():
                found[column] *= variance(values, self.weights) or 1
        return found

    def label(self, text: Any) -> Exact:
        if not self.classes:
            return number(text)
        need(typed(text, str, "a label") in self.class_positions, f"the label {quote(text)} is not among the classes")
        return self.class_positions[text]

    def encode(self, table: Table) -> Design:
        design = Design({}, [[0] * table.rows] if self.intercept else [])
        for name, levels in self.levels.items():
            if levels is None:
                design.numbers[self.first_column[name]] = table.numbers(name)
            else:
                columns = {level: column for column, level in enumerate(levels, self.first_column[name])}
                design.ones.append([columns.get(cell, -1) for cell in table.text(name)])
        return design


def dot(left: Iterable[int], right: Iterable[int]) -> int:
    return sum(map(operator.mul, left, right))


def variance(column: list[Exact], weights: list[Exact]) -> Fraction:
    (scale, [values]), (_, [masses]) = integers(column), integers(weights)
    mean = Fraction(dot(masses, values), sum(masses))
    return (Fraction(dot(masses, (value * value for value in values)), sum(masses)) - mean**2) / scale**2
