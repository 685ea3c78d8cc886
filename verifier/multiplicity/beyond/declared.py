"""The error models beyond labels, as a user states them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, TypeAlias

from verifier.arithmetic.exact import Setting
from verifier.exceptions import InputError
from verifier.multiplicity.budget import Budget
from verifier.multiplicity.label_errors import LabelErrors
from verifier.tables.text import quote


@dataclass(frozen=True, eq=False)
class FeatureErrors:
    """In at most `budget` training rows, number columns are off by bounded amounts.

    Args:
        deltas: For each column, how far the true value may be from the given one: a radius, or a `(low, high)`
            tuple with low ≤ 0 ≤ high. Each may be one number, or an array with one for each training row.
        budget: A whole number, a percentage of all training rows such as "1%" (rounded down), or "all".
            A row counts once, however many of its cells are off.
        where: One true or false for each training row; only the true ones may be off.
    """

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

    budget: int | str
    _: KW_ONLY
    where: Any = None

    def __post_init__(self) -> None:
        Budget.parse(self.budget)


ErrorModel: TypeAlias = LabelErrors | FeatureErrors | MissingRows | SpuriousRows
Errors: TypeAlias = ErrorModel | Sequence[ErrorModel]
"""One error model, or several that apply at once, each with its own budget."""
