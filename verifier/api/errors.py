"""The error models as a user states them: how many errors there may be, where, and how large."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

import numpy as np

from verifier.api.budget import Budget
from verifier.api.per_row import Rows
from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.core.arithmetic.integers import ExactVector
from verifier.core.arithmetic.numbers import Numbers
from verifier.core.errors import Direction
from verifier.exceptions import InputError
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.settings import Setting, percentage, percentage_text, setting_text, to_fraction
from verifier.tables.text import quote


@dataclass(frozen=True, eq=False)
class LabelErrors:
    """At most `budget` training labels are wrong.

    Args:
        budget: A whole number, a percentage of all training rows such as "1%" (rounded down), or "all".
        where: One true or false for each training row; only the true ones may be wrong.
        direction: "promote" lets labels only rise (negative to positive), and "demote" only fall.
        delta: For amounts, how far the true label may be from the given one: a radius, or a `(low, high)`
            tuple with low ≤ 0 ≤ high. Each may be one number, a percentage of each row's own label such as "20%",
            or an array with one for each training row.
        groups: One group name for each training row, for `group_budgets`.
        group_budgets: A budget for each named group, under the overall one. A percentage is of the group's
            own rows. A group that is not named has no limit of its own.
    """

    kind: ClassVar[str] = "labels"
    budget: int | str
    _: KW_ONLY
    where: Any = None
    direction: Direction = "both"
    delta: Any = None
    groups: Any = None
    group_budgets: Mapping[Any, int | str] | None = None

    def __post_init__(self) -> None:
        Budget.parse(self.budget)
        if self.direction not in ("both", "promote", "demote"):
            raise InputError(f"The direction is {quote(self.direction)}. Choose both, promote or demote.")
        if self.delta is not None:
            for end, sign in zip(_ends(self.delta), (-1, 1), strict=True):
                if np.ndim(end.value) == 0:
                    end.checked(Rows(1), sign, Numbers(np.ones(1)))
        if (self.groups is None) != (self.group_budgets is None):
            raise InputError("groups and group_budgets go together. Give both, or neither.")
        if self.group_budgets is not None and not isinstance(self.group_budgets, Mapping):
            raise InputError(f"group_budgets is {quote(self.group_budgets)}. Give a dict, such as {{'A': '1%'}}.")


@dataclass(frozen=True, eq=False)
class FeatureErrors:
    """In at most `budget` training rows, number columns are off by bounded amounts.

    Args:
        deltas: For each column, how far the true value may be from the given one: a radius, or a `(low, high)`
            tuple with low ≤ 0 ≤ high. Each may be one number, a percentage of each row's own value such as "5%",
            or an array with one for each training row.
        budget: A whole number, a percentage of all training rows such as "1%" (rounded down), or "all".
            A row counts once, however many of its cells are off.
        where: One true or false for each training row; only the true ones may be off.
    """

    kind: ClassVar[str] = "features"
    deltas: Mapping[Any, Any]
    budget: int | str = "all"
    _: KW_ONLY
    where: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.deltas, Mapping) or not self.deltas:
            raise InputError(f"deltas is {quote(self.deltas)}. Give a dict of columns, such as {{'height': 2}}.")
        Budget.parse(self.budget)


@dataclass(frozen=True, eq=False)
class MissingRows:
    """At most `budget` valid rows are missing from the training data.

    A valid row has one level of each category, and 0 or 1 in each flag (a column that holds nothing else).

    Args:
        budget: A whole number, or a percentage of the training rows such as "1%" (rounded down).
        fixed: The value that every missing row has in these columns, such as `{"race": "Black"}`.
        domain: For a number column a `(low, high)` range, and for a category a list of levels. A column in neither
            `fixed` nor `domain` may take its observed range or levels.
        label: The missing rows' class; or their amount, or a `(low, high)` range of amounts. By default either
            class, or the observed range.
        weight: The weight of each missing row. Required if the model has weights other than 1.
    """

    kind: ClassVar[str] = "missing"
    budget: int | str
    _: KW_ONLY
    fixed: Mapping[Any, Any] | None = None
    domain: Mapping[Any, Any] | None = None
    label: Any = None
    weight: Setting | None = None

    def __post_init__(self) -> None:
        if isinstance(self.budget, str) and self.budget.strip().lower() == "all":
            raise InputError("The budget of missing rows is 'all', which sets no limit. Give a count or a percentage.")
        Budget.parse(self.budget)
        for name, given, example in (
            ("fixed", self.fixed, "'race': 'Black'"),
            ("domain", self.domain, "'age': (18, 90)"),
        ):
            if given is not None and not isinstance(given, Mapping):
                raise InputError(f"{name} is {quote(given)}. Give a dict of columns, such as {{{example}}}.")


@dataclass(frozen=True, eq=False)
class SpuriousRows:
    """At most `budget` training rows should not be there.

    Args:
        budget: A whole number, a percentage of all training rows such as "1%" (rounded down), or "all".
        where: One true or false for each training row; only the true ones may be spurious.
    """

    kind: ClassVar[str] = "spurious"
    budget: int | str
    _: KW_ONLY
    where: Any = None

    def __post_init__(self) -> None:
        Budget.parse(self.budget)


ErrorModel: TypeAlias = LabelErrors | FeatureErrors | MissingRows | SpuriousRows
Errors: TypeAlias = ErrorModel | Sequence[ErrorModel]
"""One error model, or several that apply at once, each with its own budget."""


def listed(errors: object) -> tuple[ErrorModel, ...]:
    stated = tuple(errors) if isinstance(errors, list | tuple) else (errors,)
    if not stated or not all(isinstance(each, ErrorModel) for each in stated):
        raise InputError(
            f"errors is {quote(errors)}. Give an error model, such as LabelErrors(budget='1%'), or a list of them."
        )
    return stated


def delta_ends(delta: Any, rows: Rows, given: Numbers) -> tuple[Numbers, Numbers]:
    """Each row's lowest and highest step. A percentage is of the magnitude of that row's `given` value."""
    low, high = _ends(delta)
    return low.checked(rows, -1, given), high.checked(rows, 1, given)


def delta_percentages(delta: Any) -> list[str | None]:
    """Each end that is one percentage for all rows, as text."""
    found = [(percentage(end.value, end.name), -1 if end.negated else 1) for end in _ends(delta)]
    return [None if share is None else percentage_text(sign * share) for share, sign in found]


@dataclass(frozen=True)
class _End:
    """One end of delta as the user gave it. A radius stands for both ends, negated for the lower."""

    value: Any
    name: str
    negated: bool = False

    def checked(self, rows: Rows, sign: int, values: Numbers) -> Numbers:
        scalar = np.ndim(self.value) == 0
        if (share := percentage(self.value, self.name)) is not None:
            given = _share_of(share, values)
        elif scalar:
            given = _repeated(to_fraction(self.value, self.name), rows.count)
        else:
            given = rows.numbers(self._with_shares(rows, values), self.name)
        flip = -1 if self.negated else 1
        exact = given.comparable
        if (wrong := exact * (flip * sign) < 0).any():
            row = int(wrong.argmax())
            place = self.name if scalar else row_place(self.name)(row)
            shown = setting_text(to_fraction(exact[row], self.name)) if share is None else percentage_text(share)
            raise InputError(
                f"{place} is {shown}, so the given label would not be "
                "among the possible ones. Give a radius of 0 or more, or (low, high) with low <= 0 <= high."
            )
        return Numbers(given.values * flip, None if given.fractions is None else given.fractions * flip)

    def _with_shares(self, rows: Rows, values: Numbers) -> Any:
        """One for each row, with any percentage among them worked out."""
        rows.check(self.value, self.name)
        cells = to_vector(self.value, self.name)
        if cells.dtype.kind not in "OU" or all(percentage(cell, self.name) is None for cell in cells):
            return self.value
        shares = (percentage(cell, self.name) for cell in cells)
        exact = zip(cells, shares, values.as_fractions(), strict=True)
        return [to_fraction(cell, self.name) if share is None else share * abs(value) for cell, share, value in exact]


def _share_of(share: Fraction, values: Numbers) -> Numbers:
    """In floats if those are exact, since fractions are slow."""
    sizes = abs(ExactVector.of(values.values, values.fractions)) * ExactVector.of_fractions([share])
    distinct, index = np.unique(sizes.numerators, return_inverse=True)
    exact = np.array([Fraction(top, sizes.denominator) for top in distinct.tolist()], dtype=object)
    floats = np.array([nearest_float(value) for value in exact])
    if not np.isfinite(floats).all():
        raise InputError(f"{percentage_text(share)} of the largest value is beyond 1.8e308. Use larger units.")
    return Numbers(floats[index], None if list(map(decimal_of, floats)) == list(exact) else exact[index])


def _ends(delta: Any) -> tuple[_End, _End]:
    if not isinstance(delta, tuple):
        return _End(delta, "delta", negated=True), _End(delta, "delta")
    if len(delta) != 2:
        raise InputError(f"delta is a tuple of {len(delta)}. Give (low, high), or an array with a radius for each row.")
    return _End(delta[0], "The low end of delta"), _End(delta[1], "The high end of delta")


def _repeated(value: Fraction, rows: int) -> Numbers:
    near = nearest_float(value)
    return Numbers(np.full(rows, near), None if decimal_of(near) == value else np.full(rows, value, dtype=object))
