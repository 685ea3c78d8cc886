"""The error model for labels: how many may be wrong, which, and by how much."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier.arithmetic.exact import decimal_of, nearest_float, setting_text, to_fraction
from verifier.exceptions import InputError
from verifier.multiplicity.budget import Budget
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.per_row import Rows
from verifier.tables.categories import distinct, merge, value_key
from verifier.tables.classes import Classes
from verifier.tables.numbers import Numbers, row_place, to_vector
from verifier.tables.text import listing, quote

Direction = Literal["both", "promote", "demote"]


@dataclass(frozen=True, eq=False)
class LabelErrors:
    """At most `budget` training labels are wrong.

    Args:
        budget: A whole number, a percentage of all training rows such as "1%" (rounded down), or "all".
        where: One true or false for each training row; only the true ones may be wrong.
        direction: "promote" lets labels only rise (negative to positive), and "demote" only fall.
        delta: For amounts, how far the true label may be from the given one: a radius, or a `(low, high)`
            tuple with low ≤ 0 ≤ high. Each may be one number, or an array with one for each training row.
        groups: One group name for each training row, for `group_budgets`.
        group_budgets: A budget for each named group, under the overall one. A percentage is of the group's
            own rows. A group that is not named has no limit of its own.
    """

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
                    end.checked(Rows(1), sign)
        if (self.groups is None) != (self.group_budgets is None):
            raise InputError("groups and group_budgets go together. Give both, or neither.")
        if self.group_budgets is not None and not isinstance(self.group_budgets, Mapping):
            raise InputError(f"group_budgets is {quote(self.group_budgets)}. Give a dict, such as {{'A': '1%'}}.")


@dataclass(frozen=True)
class Allowed:
    """Label errors as they apply to the rows of one training table."""

    budget: int
    eligible: NDArray[np.bool_]
    direction: Direction
    delta: tuple[Numbers, Numbers] | None
    """For amounts, each row's lowest and highest step, before `direction` is applied."""
    group_of: Indices
    """Each row's place in `caps`, or len(caps) if its group has no limit of its own."""
    caps: dict[str, int]
    rounded_away: tuple[str, ...] = ()
    """The groups whose budget is a percentage above 0 that comes to no row."""

    @classmethod
    def of(cls, errors: LabelErrors, rows: Rows, classes: Classes | None) -> Allowed:
        _check_task(errors, classes)
        delta = None
        if errors.delta is not None:
            low, high = _ends(errors.delta)
            delta = low.checked(rows, -1), high.checked(rows, 1)
        budget = Budget.parse(errors.budget).rows(rows.count)
        return cls(budget, rows.mask(errors.where, "where"), errors.direction, delta, *_groups(errors, rows))


def _check_task(errors: LabelErrors, classes: Classes | None) -> None:
    if classes is None:
        if errors.delta is None:
            raise InputError("Amounts need delta: how far a wrong label may be off, such as 1000 or (0, 10000).")
    elif errors.delta is not None:
        raise InputError('delta is for amounts, and this model has classes. Fit with task="regression", or drop delta.')
    elif errors.direction != "both" and len(classes.values) > 2:
        raise InputError(f"The direction {errors.direction} needs two classes, not {len(classes.values)}. Use both.")
    elif errors.direction != "both" and not classes.oriented:
        raise InputError(
            f"The direction {errors.direction} depends on which of {listing(classes.names)} is positive. "
            "Name it with positive= (--positive)."
        )


@dataclass(frozen=True)
class _End:
    """One end of delta as the user gave it. A radius stands for both ends, negated for the lower."""

    value: Any
    name: str
    negated: bool = False

    def checked(self, rows: Rows, sign: int) -> Numbers:
        scalar = np.ndim(self.value) == 0
        given = (
            _repeated(to_fraction(self.value, self.name), rows.count) if scalar else rows.numbers(self.value, self.name)
        )
        flip = -1 if self.negated else 1
        exact = given.values if given.fractions is None else given.fractions
        if (wrong := exact * (flip * sign) < 0).any():
            row = int(wrong.argmax())
            place = self.name if scalar else row_place(self.name)(row)
            raise InputError(
                f"{place} is {setting_text(to_fraction(exact[row], self.name))}, so the given label would not be "
                "among the possible ones. Give a radius of 0 or more, or (low, high) with low <= 0 <= high."
            )
        return Numbers(given.values * flip, None if given.fractions is None else given.fractions * flip)


def _ends(delta: Any) -> tuple[_End, _End]:
    if not isinstance(delta, tuple):
        return _End(delta, "delta", negated=True), _End(delta, "delta")
    if len(delta) != 2:
        raise InputError(f"delta is a tuple of {len(delta)}. Give (low, high), or an array with a radius for each row.")
    return _End(delta[0], "The low end of delta"), _End(delta[1], "The high end of delta")


def _repeated(value: Fraction, rows: int) -> Numbers:
    near = nearest_float(value)
    return Numbers(np.full(rows, near), None if decimal_of(near) == value else np.full(rows, value, dtype=object))


def _groups(errors: LabelErrors, rows: Rows) -> tuple[Indices, dict[str, int], tuple[str, ...]]:
    if not errors.group_budgets:
        return np.zeros(rows.count, dtype=np.int64), {}, ()
    rows.check(errors.groups, "groups")
    found = merge(*distinct(to_vector(errors.groups, "groups"), row_place("groups"), allow_blank=True), "groups")
    places = {value_key(value): place for place, value in enumerate(found.values)}
    sizes = np.bincount(found.index)
    group_of = np.full(len(sizes), len(errors.group_budgets))
    caps: dict[str, int] = {}
    rounded_away = []
    for name, budget in errors.group_budgets.items():
        place = places.get("" if pd.isna(name) is True else value_key(name))
        if place is None:
            raise InputError(f"No training row is in the group {quote(name)}. The groups are {listing(found.names)}.")
        if found.names[place] in caps:
            raise InputError(f"The group {quote(name)} has two budgets. Give it one.")
        group_of[place] = len(caps)
        parsed = Budget.parse(budget, f"The budget of {quote(name)}")
        caps[found.names[place]] = cap = parsed.rows(int(sizes[place]))
        if parsed.share and not cap:
            rounded_away.append(found.names[place])
    return group_of[found.index], caps, tuple(rounded_away)
