"""The budgets at which a curve is tabulated."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from verifier.api.budget import Budget
from verifier.core.bounds import NEVER, Bounds
from verifier.exceptions import InputError
from verifier.tables.text import quote

MOST_BUDGETS = 1_000

# Up to 6% these are the columns of Table 1 in "The Dataset Multiplicity Problem".
_PERCENTAGES = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
_SMALL_COUNTS = (0, 1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000)


def given_budgets(budgets: Iterable[int | str], rows: int) -> tuple[int, ...]:
    """As counts, rising and without repeats."""
    if isinstance(budgets, str) or not isinstance(budgets, Iterable):
        raise InputError(f"budgets is {quote(budgets)}. Give a list, such as [10, '0.5%', '1%'].")
    listed = list(budgets)
    if not 0 < len(listed) <= MOST_BUDGETS:
        raise InputError(f"There are {len(listed):,} budgets. Give from 1 to {MOST_BUDGETS:,}.")
    return tuple(sorted({Budget.parse(budget, "One of the budgets").rows(rows) for budget in listed}))


def round_budgets(bounds: Bounds, rows: int, marked: Sequence[int]) -> tuple[int, ...]:
    """Round counts and percentages, until 95% of the decisions that can be changed are, and the `marked` ones."""
    changeable = bounds.fewest_upper[bounds.fewest_upper < NEVER]
    reach = int(np.quantile(changeable, 0.95, method="higher")) if len(changeable) else rows // 20
    reach = min(max(reach, *marked, 3), rows)
    ladder = _ladder(rows)
    last = next(count for count in ladder if count >= reach)
    return tuple(sorted({*(count for count in ladder if count <= last), *(min(count, rows) for count in marked)}))


def budgets_up_to(last: int, rows: int, marked: Sequence[int] = ()) -> tuple[int, ...]:
    """Round counts and percentages below `last`, that itself, and the `marked` ones."""
    below = (count for count in _ladder(rows) if count < last)
    return tuple(sorted({*below, *(min(count, rows) for count in (last, *marked))}))


def _ladder(rows: int) -> list[int]:
    shares = [count for share in _PERCENTAGES if (count := Budget.parse(f"{share}%").rows(rows)) >= 10] or [rows]
    return [count for count in _SMALL_COUNTS if count < shares[0]] + shares
