"""The robustness rate against the budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from verifier.arithmetic.exact import Setting
from verifier.exceptions import InputError
from verifier.multiplicity.cautions import (
    cautioned,
    cautions_in,
    find_cautions,
    notebook_html,
    other_notes,
    with_cautions,
)
from verifier.multiplicity.distinct import Indices
from verifier.multiplicity.label_errors import Direction, LabelErrors
from verifier.multiplicity.method import Arithmetic, MethodName
from verifier.multiplicity.model import Model
from verifier.multiplicity.outcome import NEVER, Outcome
from verifier.multiplicity.per_row import Rows
from verifier.multiplicity.plan import Progress
from verifier.multiplicity.planning.arguments import (
    records,
    require_label_errors,
    require_label_result,
    require_model,
    stage,
)
from verifier.multiplicity.planning.budgets import given_budgets, round_budgets
from verifier.multiplicity.result import Result
from verifier.tables.categories import distinct, merge
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.text import count, quote

MOST_GROUPS = 1_000
DIRECTIONS: tuple[Direction, ...] = ("both", "promote", "demote")

_NAMES = ("errors", "method", "scope", "group")
_COUNTS = ("budget", "budget_share", "decisions", "robust", "fragile", "unknown", "rate")


@dataclass(frozen=True)
class Line:
    """One error model and method, for one group of decisions or (None) for all. Both arrays are sorted."""

    errors: str
    method: MethodName
    group: str | None
    least: Indices
    """Each decision is proved robust at any budget below its entry."""
    most: Indices
    """Each decision is proved fragile from its entry on."""

    def robust(self, budgets: Sequence[int] | Indices) -> Indices:
        return len(self.least) - np.searchsorted(self.least, budgets, side="right")

    def fragile(self, budgets: Sequence[int] | Indices) -> Indices:
        return np.searchsorted(self.most, budgets, side="right")


class Curve:
    """How many decisions are robust at each budget. Made by `curve`, and drawn by `plot`.

    Attributes:
        budgets: The budgets in the table, as counts of rows.
        settings: What was assumed, as in the JSON output.
        notes: Sentences that a reader of the curve should know.
    """

    def __init__(
        self, lines: Sequence[Line], budgets: tuple[int, ...], settings: dict[str, Any], notes: Iterable[str]
    ) -> None:
        self._lines = tuple(lines)
        self.budgets, self.settings, self.notes = (
            budgets,
            settings,
            tuple(dict.fromkeys([*cautions_in(settings), *notes])),
        )

    def to_frame(self) -> pd.DataFrame:
        """One row for each error model, method, group and budget.

        In the rows for all decisions `scope` is "all" and `group` is None; a blank group is "".
        `rate` is robust / decisions, so an unknown decision counts against it. It is NaN with no decisions.
        """
        frame = pd.DataFrame(list(self._rows()), columns=[*_NAMES, *_COUNTS], dtype=object)
        kinds = dict.fromkeys(_COUNTS, "int64") | {"budget_share": "float64", "rate": "float64"}
        return frame.astype(kinds)

    def to_dict(self) -> dict[str, Any]:
        """What `verifier curve --format json` prints."""
        return {"schema": 1, "settings": self.settings, "curve": records(self.to_frame())}

    def __repr__(self) -> str:
        headline = f"{count(len(self._lines), 'line')}, budgets {self.budgets[0]:,} to {self.budgets[-1]:,}"
        return f"<Curve: {cautioned(self.settings, headline)}>"

    def _repr_html_(self) -> str:
        frame = self.to_frame()
        rates = frame[frame["group"].isna()].pivot_table("rate", "budget", ["errors", "method"], sort=False)
        title = f"Decisions {'proved' if self.settings['guaranteed'] else 'found'} robust"
        return notebook_html(self.settings, title, rates.to_html(float_format="{:.1%}".format), self.notes)

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for line in self._lines:
            total, name = (
                len(line.least),
                (line.errors, line.method, "all" if line.group is None else "group", line.group),
            )
            counts = zip(line.robust(self.budgets).tolist(), line.fragile(self.budgets).tolist(), strict=True)
            for budget, (robust, fragile) in zip(self.budgets, counts, strict=True):
                share, rate = budget / self.settings["training_rows"], robust / total if total else np.nan
                yield *name, budget, share, total, robust, fragile, total - robust - fragile, rate


def curve(
    model: Model,
    X: object,
    errors: LabelErrors | Mapping[str, LabelErrors] | None = None,
    *,
    budgets: Iterable[int | str] | None = None,
    by: object = None,
    box: bool = True,
    epsilon: Setting | None = None,
    threshold: Setting | None = None,
    arithmetic: Arithmetic = "auto",
    precision: int | None = None,
    progress: Progress | None = None,
) -> Curve:
    """The share of the rows of X whose decision is robust, at every budget.

    The exact line of an error model takes one `certify`, since `fewest_errors` answers for all budgets at once.

    Args:
        errors: One error model, or several by name. A lone one that goes both ways is also shown for promote and
            demote alone, if the labels say which way is up. Its budget is marked on the curve and limits nothing.
        budgets: Where to tabulate; by default at round numbers, until most decisions are fragile.
        by: One group name for each row of X, for a line a group as well.
        box: Whether to add what the box method proves. It takes one quick pass for each budget.

    The other arguments are those of `Model.certify`.
    """
    require_model(model)
    named, notes = _named(model, LabelErrors(0) if errors is None else errors)
    rows = model._rows.count
    chosen = None if budgets is None else given_budgets(budgets, rows)
    certify = partial(
        model.certify, X, epsilon=epsilon, threshold=threshold, arithmetic=arithmetic, precision=precision
    )

    def boxed(name: str, budget: int) -> Result:
        result = certify(replace(named[name], budget=budget), method="box")
        notes.extend(other_notes(result.notes, result.settings))
        return result

    results = {
        name: certify(each, progress=stage(progress, place, len(named) + box))
        for place, (name, each) in enumerate(named.items())
    }
    first = next(iter(results.values()))
    groups = _groups(by, Rows.of(X, len(first), "decisions"), notes)
    chosen = chosen or round_budgets(first._outcome, rows, [each.settings["budget"] for each in results.values()])
    lines: list[Line] = []
    for place, (name, result) in enumerate(results.items()):
        notes.extend(other_notes(result.notes, result.settings))
        lines += _lines(name, "exact", result._outcome.least, result._outcome.most, groups)
        if box:
            least = _box_least(partial(boxed, name), chosen, result._outcome)
            lines += _lines(name, "box", least, np.full(len(least), NEVER), groups)
            stage(progress, len(named), len(named) + 1)(place + 1, len(named))
    return Curve(lines, chosen, _settings(results, chosen), notes)


def curve_of(result: Result, *, by: object = None, budgets: Iterable[int | str] | None = None) -> Curve:
    """The curve of a result's own errors and method. For the exact method nothing is computed again."""
    request, outcome, notes = result._request, result._outcome, other_notes(result.notes, result.settings)
    require_label_result(result, "A curve")
    plan, rows = request.plan, request.model._rows.count
    chosen = round_budgets(outcome, rows, [plan.allowed.budget]) if budgets is None else given_budgets(budgets, rows)

    def boxed(budget: int) -> Result:
        asked = replace(request, plan=replace(plan, allowed=replace(plan.allowed, budget=budget)))
        return request.model._answer(asked, None)

    least = _box_least(boxed, chosen, outcome) if plan.method.name == "box" else outcome.least
    name, groups = plan.allowed.direction, _groups(by, Rows(len(result), table="decisions"), notes)
    lines = _lines(name, plan.method.name, least, outcome.most, groups)
    return Curve(lines, chosen, _settings({name: result}, chosen), notes)


def has_directions(model: Model) -> bool:
    """Whether promote and demote mean anything for these labels."""
    return model._classes is None or (len(model._classes.values) == 2 and model._classes.oriented)


def _named(model: Model, errors: object) -> tuple[dict[str, LabelErrors], list[str]]:
    if isinstance(errors, Mapping):
        if not errors or not all(isinstance(name, str) for name in errors):
            raise InputError(f"errors is {quote(errors)}. Name each, as in {{'women': LabelErrors(0, where=mask)}}.")
        return {name: require_label_errors(each, "A curve") for name, each in errors.items()}, []
    lone = require_label_errors(errors, "A curve")
    if lone.direction == "both" and has_directions(model):
        return {direction: replace(lone, direction=direction) for direction in DIRECTIONS}, []
    unoriented = lone.direction == "both" and len(model.classes or ()) == 2
    hint = "Name the positive class with positive= (--positive) to see promote and demote errors as well."
    return {lone.direction: lone}, [hint] * unoriented


def _box_least(boxed: Callable[[int], Result], budgets: Sequence[int], known: Outcome) -> Indices:
    """One more than the largest of `budgets` at which the box proves each decision. Boxes grow with the budget."""
    least = np.zeros(len(known), dtype=np.int64)
    for budget in budgets:
        proved = (boxed(budget)._outcome.least > budget) & (known.least > 0)
        if not proved.any():
            break
        least[proved] = budget + 1
    return least


def _groups(by: object, rows: Rows, notes: list[str]) -> dict[str, Indices]:
    if by is None or not rows.count:
        return {}
    rows.check(by, "by")
    found = merge(*distinct(to_vector(by, "by"), row_place("by"), allow_blank=True), "by")
    if len(found.names) > MOST_GROUPS:
        raise InputError(f"There are {len(found.names):,} groups, and the limit is {MOST_GROUPS:,}. Join some.")
    notes.extend(found.notes)
    places = sorted(enumerate(found.names), key=lambda group: not group[1])  # the blank group last
    return {name: np.flatnonzero(found.index == place) for place, name in places}


def _lines(name: str, method: MethodName, least: Indices, most: Indices, groups: Mapping[str, Indices]) -> list[Line]:
    parts: list[tuple[str | None, Any]] = [(None, slice(None)), *groups.items()]
    return [Line(name, method, group, np.sort(least[rows]), np.sort(most[rows])) for group, rows in parts]


def _cautions(results: Mapping[str, Result], budget: int) -> list[str]:
    """At the curve's largest budget. One that is not about every error model says which it is about."""
    found = {}
    for name, result in results.items():
        request, outcome = result._request, result._outcome
        allowed, names = replace(request.plan.allowed, budget=budget), request.model.coefficient_names
        any_fragile = bool((outcome.most <= budget).any())
        found[name] = find_cautions(request.plan, [allowed], names, outcome.score, any_fragile=any_fragile)
    shared = [text for text in next(iter(found.values())) if all(text in each for each in found.values())]
    own = [(name, text) for name, each in found.items() for text in each if text not in shared]
    return shared + [f"On the line {quote(name)}: {text[0].lower()}{text[1:]}" for name, text in own]


def _settings(results: Mapping[str, Result], budgets: Sequence[int]) -> dict[str, Any]:
    """What all the lines share, and under "error_models" what each has of its own."""
    own = ("direction", "eligible_rows", "delta", "group_budgets")
    first = next(iter(results.values())).settings
    shared = {key: value for key, value in first.items() if key not in (*own, "method")}
    models = {name: {key: each.settings[key] for key in own} for name, each in results.items()}
    return with_cautions(shared | {"error_models": models}, _cautions(results, max(budgets)))
