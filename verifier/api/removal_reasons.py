"""Which level or rows stand in the way, where spurious rows leave a score without a proved range."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from verifier.api.answer import Answer
from verifier.api.named_rows import named_rows
from verifier.api.saved import feature_columns
from verifier.core.arithmetic.numbers import Indices, Mask
from verifier.core.bounds import Obstacle
from verifier.core.errors import AllowedRemovals
from verifier.core.feature import Feature
from verifier.core.ridge.fixed_effects.column_solver import ColumnLevelsSolver
from verifier.core.ridge.fixed_effects.feature import AbsorbedFeature
from verifier.core.ridge.fixed_effects.fit import GroupedQueries
from verifier.core.ridge.fixed_effects.levels import SMALL
from verifier.core.ridge.fixed_effects.removal_solver import AbsorbedRemovalSolver
from verifier.core.verdict import UNKNOWN
from verifier.tables.text import quote

OUTWEIGHED = "no range is proved, because the errors may outweigh all that the data says about some column"

_BLAMED_LEVERAGE = 0.5  # in all, of the rows that one dataset may lack; below this, other errors are the likelier cause


@dataclass(frozen=True)
class _Category:
    """A feature with levels, or a flag, whose levels are 0 and 1. Only rows with weight count."""

    feature: Feature
    level_of: Indices
    sizes: Indices
    may_empty: Mask

    def rows_of(self, level: int) -> str:
        size, value = int(self.sizes[level]), quote(self.feature.levels[level]) if self.feature.levels else level
        rows = "one training row" if size == 1 else f"{size:,} training rows"
        return f"the {rows} where {quote(self.feature.name)} is {value}"


def removal_reasons(answer: Answer) -> dict[int, str]:
    """By position, for each such unknown whose cause is found."""
    bounds, solver = answer.bounds, answer.solver
    is_unbounded = np.isin(bounds.obstacle, [Obstacle.LEVERAGE, Obstacle.MAY_BE_UNDETERMINED])
    places = np.flatnonzero((answer.verdicts == UNKNOWN) & (bounds.fewest_lower > 0) & is_unbounded)
    removals = [each for each in solver.errors if isinstance(each, AllowedRemovals) and each.budget]
    if not (len(places) and removals and isinstance(solver, ColumnLevelsSolver | AbsorbedRemovalSolver)):
        return {}
    categories, reasons = list(_categories(answer, removals)), dict[int, str]()
    for category in categories:
        for place, level in _emptied(answer, places, category):
            cause = f"no range is proved, because removing {category.rows_of(level)} leaves it undetermined"
            reasons.setdefault(
                place, f"{cause}; exempt one of that level's rows with where{_lower_budget(answer, place)}"
            )
    others = [place for place in places[bounds.obstacle[places] == Obstacle.LEVERAGE].tolist() if place not in reasons]
    if others:
        with np.errstate(all="ignore"):
            rows, leverages = solver.approx_leverages()
        order = np.argsort(-leverages, kind="stable")[: sum(each.budget for each in removals)]
        totals = np.cumsum(leverages[order])
        if totals.max(initial=0.0) >= _BLAMED_LEVERAGE:
            heaviest = rows[order[: np.searchsorted(totals, 0.99) + 1]]
            blame = _blame(answer, categories, heaviest, SMALL * len(order))
            reasons |= {place: f"{OUTWEIGHED}; {blame}{_lower_budget(answer, place)}" for place in others}
    return reasons


def _categories(answer: Answer, removals: list[AllowedRemovals]) -> Iterator[_Category]:
    training = answer.fitted.fit.training
    weighted = training.weights.values[training.merged.set_of] > 0
    for feature, cells in feature_columns(training):
        if feature.levels is None and not np.isin(cells.values, [0, 1]).all():
            continue
        level_of = cells if feature.levels else cells.values.astype(np.int64)
        count = len(feature.levels or "01")
        sizes = np.bincount(level_of[weighted], minlength=count)
        most = [
            np.bincount(level_of[weighted & each.eligible], minlength=count).clip(max=each.budget) for each in removals
        ]
        yield _Category(feature, level_of, sizes, (np.sum(most, axis=0) == sizes) & (sizes > 0))


def _emptied(answer: Answer, places: Indices, category: _Category) -> Iterator[tuple[int, int]]:
    """The places whose score needs the intercept of a level that may be emptied, each with that level."""
    queries, feature, fit = answer.question.queries, category.feature, answer.fitted.fit
    if isinstance(feature, AbsorbedFeature):
        if isinstance(queries, GroupedQueries):
            lines = places[category.may_empty[queries.levels[places]]]
            yield from zip(lines.tolist(), queries.levels[lines].tolist(), strict=True)
    elif fit.ridge == 0:
        first, skipped = fit.training.first_column[feature.name] - fit.training.intercept, int(not feature.levels)
        entries = queries.features.values[places, first : first + len(feature.columns)]
        found, levels = np.nonzero((entries != 0) & category.may_empty[skipped:])
        yield from zip(places[found].tolist(), (levels + skipped).tolist(), strict=True)


def _blame(answer: Answer, categories: list[_Category], heaviest: Indices, small: int) -> str:
    """The smallest level that holds most of the rows of highest leverage, or else those rows."""
    holding = []
    for category in categories:
        levels = category.level_of[heaviest]
        level, size = int(levels[0]), int(category.sizes[levels[0]])
        if (
            size <= small
            and not isinstance(category.feature, AbsorbedFeature)
            and (2 * (levels == level).sum() >= min(size, len(levels)))
        ):
            holding.append((size, category.rows_of(level)))
    if holding:
        return f"most rests on {min(holding)[1]}, so join that level with another, or exempt its rows with where"
    return f"most rests on {named_rows(answer, heaviest)}, so check those, and exempt the genuine ones with where"


def _lower_budget(answer: Answer, place: int) -> str:
    safe = int(answer.bounds.fewest_lower[place]) - 1
    return f", or lower the budget to {safe:,}" if safe and len(answer.solver.errors) == 1 else ""
