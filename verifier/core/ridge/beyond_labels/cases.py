"""Every allowed dataset of a small instance, as finitely many cases with a few free numbers each."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, islice, product
from typing import TypeVar

import numpy as np

from verifier.core.arithmetic.numbers import take
from verifier.core.changes import Added, Changes, Relabelled, Removed, Shifted
from verifier.core.errors import Span
from verifier.core.ridge.beyond_labels.domain import Domain
from verifier.core.ridge.beyond_labels.table import RowErrors, Steps, UncertainTable

Item = TypeVar("Item")


@dataclass(frozen=True)
class Case:
    """The datasets between two that differ only in shifted cells and in the numbers of added rows (B22).

    For fixed features a score is linear in the labels, so labels are only ever at an end of their range.
    """

    lowest: Changes
    highest: Changes

    @property
    def free_numbers(self) -> int:
        cells = zip(self.lowest.cells, self.highest.cells, strict=True)
        rows = zip(self.lowest.added, self.highest.added, strict=True)
        return sum(low != high for low, high in cells) + sum(
            value != high.features[name] for low, high in rows for name, value in low.features.items()
        )

    def at(self, positions: Iterable[Fraction]) -> Changes:
        """One position from 0 to 1 for each free number."""
        remaining = iter(positions)

        def between(low: Item, high: Item) -> Item:
            return low if low == high else low + next(remaining) * (high - low)  # type: ignore[operator]

        cells = zip(self.lowest.cells, self.highest.cells, strict=True)
        rows = zip(self.lowest.added, self.highest.added, strict=True)
        return replace(
            self.lowest,
            cells=tuple(low._replace(new=between(low.new, high.new)) for low, high in cells),
            added=tuple(
                low._replace(
                    features={name: between(value, high.features[name]) for name, value in low.features.items()}
                )
                for low, high in rows
            ),
        )


class _TooMany(Exception):
    pass


def all_cases(table: UncertainTable, most_fits: int) -> list[Case] | None:
    """None if that would take more exact fits: a case takes 3 to the power of its free numbers."""
    kinds = [_relabellings(table, model) for model in table.relabelling]
    kinds += [_noisy_sets(table, model, most_fits) for model in table.noise]
    kinds += [_removed_sets(model) for model in table.removals]
    kinds += [_added_sets(domain, most_fits) for domain in table.additions]
    quotas = [model.quota for model in table.cell_errors + table.removals]
    # A cheap lower bound on the count spares large instances the enumeration.
    if math.prod(int(quota.eligible.sum()) for quota in quotas if quota.budget < quota.eligible.sum()) > most_fits:
        return None
    cases = []
    try:
        for kind in kinds:
            cases.append(_within(kind, most_fits))
            most_fits //= sum(3**case.free_numbers for case in cases[-1])
    except _TooMany:
        return None
    joined = (Case(_join([c.lowest for c in parts]), _join([c.highest for c in parts])) for parts in product(*cases))
    return list(joined)


def _within(cases: Iterator[Case], most_fits: int) -> list[Case]:
    kept = []
    for case in cases:
        most_fits -= 3**case.free_numbers
        if most_fits < 0:
            raise _TooMany
        kept.append(case)
    return kept


def _join(parts: Sequence[Changes]) -> Changes:
    removed = tuple(entry for part in parts for entry in part.removed)
    gone = {entry.row for entry in removed}
    return Changes(
        tuple(entry for part in parts for entry in part.labels if entry.row not in gone),
        tuple(entry for part in parts for entry in part.cells if entry.row not in gone),
        removed,
        tuple(entry for part in parts for entry in part.added),
    )


def _ends(table: UncertainTable, steps: Steps, row: int) -> tuple[Fraction, Fraction, Fraction]:
    """A cell's given, lowest and highest values."""
    given = table.cells([row], steps.column).as_fractions()[0]
    low, high = (take(end, [row]).as_fractions()[0] for end in (steps.low, steps.high))
    return given, given + low, given + high


def _relabellings(table: UncertainTable, model: RowErrors) -> Iterator[Case]:
    options: dict[int, list[Relabelled]] = {}
    for rows in model.quota.allowed_sets():
        for row in set(rows) - options.keys():
            given, *ends = _ends(table, model.steps[0], row)
            options[row] = [Relabelled(model.place, row, end) for end in ends if end != given]
        for labels in product(*(options[row] for row in rows)):
            yield Case(changes := Changes(labels=labels), changes)


def _noisy_sets(table: UncertainTable, model: RowErrors, most_fits: int) -> Iterator[Case]:
    """A cell may stay as it is, so the largest sets hold all the others."""
    if model.quota.budget > math.log(most_fits + 1, 3):
        raise _TooMany
    for rows in combinations(np.flatnonzero(model.quota.eligible).tolist(), model.quota.budget):
        cells = [(row, str(steps.feature), _ends(table, steps, row)) for row in rows for steps in model.steps]
        moving = [(row, feature, ends) for row, feature, ends in cells if ends[1] != ends[2]]
        lowest, highest = (
            Changes(cells=tuple(Shifted(model.place, row, feature, ends[end]) for row, feature, ends in moving))
            for end in (1, 2)
        )
        yield Case(lowest, highest)


def _removed_sets(model: RowErrors) -> Iterator[Case]:
    for rows in model.quota.allowed_sets():
        yield Case(changes := Changes(removed=tuple(Removed(model.place, row) for row in rows)), changes)


def _added_sets(domain: Domain, most_fits: int) -> Iterator[Case]:
    allowed = domain.allowed
    choices = (_choices(values) for values in [*allowed.features.values(), replace(allowed.label, ends_only=True)])
    kinds = list(islice(product(*choices), most_fits + 1))
    if allowed.budget > most_fits or math.comb(len(kinds) + allowed.budget, allowed.budget) > most_fits:
        raise _TooMany

    def row(kind: int, end: int, copies: int) -> Added:
        *values, label = (ends[end] for ends in kinds[kind])
        return Added(domain.place, copies, dict(zip(allowed.features, values, strict=True)), Fraction(label))

    are_fixed = row(0, 0, 1) == row(0, 1, 1)
    for size in range(allowed.budget + 1):
        for chosen in combinations_with_replacement(range(len(kinds)), size):
            counted = list(Counter(chosen).items()) if are_fixed else [(kind, 1) for kind in chosen]
            yield Case(*(Changes(added=tuple(row(kind, end, copies) for kind, copies in counted)) for end in (0, 1)))


def _choices(values: Span | tuple[str, ...]) -> list[tuple[Fraction | str, Fraction | str]]:
    """The lowest and highest value of each separate piece."""
    if not isinstance(values, Span):
        return [(level, level) for level in values]
    if values.ends_only and values.low != values.high:
        return [(values.low, values.low), (values.high, values.high)]
    return [(values.low, values.high)]
