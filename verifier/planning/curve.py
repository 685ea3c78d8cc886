"""The robustness rate against the budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.answer import Answer
from verifier.api.cautions import cautioned, cautions_in, find_cautions, notebook_html, other_notes, with_cautions
from verifier.api.errors import ErrorModel, Errors, LabelErrors
from verifier.api.fingerprints import digest
from verifier.api.fitted import Fitted
from verifier.api.model import Model, fitted_of
from verifier.api.per_row import Rows
from verifier.api.result import Result, answer_of
from verifier.core.arithmetic.numbers import Indices
from verifier.core.bounds import NEVER, Bounds
from verifier.core.errors import AllowedAdditions, AllowedLabels, Direction
from verifier.core.solver import Arithmetic, MethodName
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.planning.arguments import lone_errors_for, records, stage
from verifier.planning.brackets import at_budget, narrowed
from verifier.planning.budgets import budgets_up_to, given_budgets, round_budgets
from verifier.solvers import Use, entry_for
from verifier.tables.categories import distinct, merge
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.settings import Setting
from verifier.tables.text import count, quote

MOST_GROUPS = 1_000
DIRECTIONS: tuple[Direction, ...] = ("both", "promote", "demote")

# Where each budget takes a pass, the default ones end once no more than this share is proved robust.
_LEAST_ROBUST = 0.05
_WORTH_COPYING = 0.5  # a box's pass over a decision costs little more than setting it aside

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
        self.budgets, self.settings = budgets, settings
        self.notes = tuple(dict.fromkeys([*cautions_in(settings), *notes]))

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
            total = len(line.least)
            name = line.errors, line.method, "all" if line.group is None else "group", line.group
            counts = zip(line.robust(self.budgets).tolist(), line.fragile(self.budgets).tolist(), strict=True)
            for budget, (robust, fragile) in zip(self.budgets, counts, strict=True):
                share, rate = budget / self.settings["training_rows"], robust / total if total else np.nan
                yield *name, budget, share, total, robust, fragile, total - robust - fragile, rate


def curve(
    model: Model,
    X: object,
    errors: Errors | Mapping[str, ErrorModel] | None = None,
    *,
    budgets: Iterable[int | str] | None = None,
    by: object = None,
    box: bool = True,
    epsilon: Setting | None = None,
    threshold: Setting | None = None,
    cutoff: Setting | None = None,
    arithmetic: Arithmetic = "auto",
    precision: int | None = None,
    progress: Progress | None = None,
) -> Curve:
    """The share of the rows of X whose decision is robust, at every budget.

    The exact line of an error model takes one `certify`, since `fewest_errors` answers for all budgets at once.
    Logistic regression and errors beyond labels take one for each budget, on the decisions whose bracket leaves that
    budget open.

    Args:
        errors: One error model of any kind, or several by name, each for a line of its own. Lone label errors that go
            both ways are also shown for promote and demote alone, if the labels say which way is up. The budget is
            marked on the curve and limits nothing.
        budgets: Where to tabulate; by default at round numbers, until most decisions are fragile.
        by: One group name for each row of X, for a line a group as well.
        box: Whether to add what the box method proves. It takes a pass for each budget, for ridge and label errors.

    The other arguments are those of `Model.certify`.
    """
    fitted = fitted_of(model)
    named, notes = _named(fitted, LabelErrors(0) if errors is None else errors)
    rows, entries = fitted.rows.count, [entry_for(fitted.fit, [each.kind]) for each in named.values()]
    is_exact, box = all(entry.is_exact for entry in entries), box and any(Use.BOX in entry.uses for entry in entries)
    chosen = None if budgets is None else given_budgets(budgets, rows)
    with_rule = partial(model.certify, X, epsilon=epsilon, threshold=threshold, cutoff=cutoff)
    certify = partial(with_rule, arithmetic=arithmetic, precision=precision)

    def boxed(name: str, budget: int) -> Answer:
        result = certify(replace(named[name], budget=budget), method="box")
        notes.extend(other_notes(result.notes, result.settings))
        return answer_of(result)

    stages = len(named) + box if is_exact else 2 * len(named)
    results = {
        name: certify(each, progress=stage(progress, place, stages)) for place, (name, each) in enumerate(named.items())
    }
    first = next(iter(results.values()))
    groups = _groups(by, Rows.of(X, len(first), "decisions"), notes)
    marked = [each.settings["budget"] for each in results.values()]
    if is_exact:
        chosen = chosen or round_budgets(answer_of(first).bounds, rows, marked)
    lines: list[Line] = []
    for place, (name, result) in enumerate(results.items()):
        notes.extend(other_notes(result.notes, result.settings))
        bounds, entry = answer_of(result).bounds, entries[place]
        least, most = bounds.fewest_lower, bounds.fewest_upper
        if chosen is None or not entry.is_exact:
            chosen, least, most = _bracketed(result, chosen, marked, stage(progress, len(named) + place, stages))
        lines += _by_group(name, "exact", least, most, groups)
        if box and Use.BOX in entry.uses:
            least = _box_least(boxed(name, chosen[0]), chosen, bounds)
            lines += _by_group(name, "box", least, np.full(len(least), NEVER), groups)
            stage(progress if is_exact else None, len(named), stages)(place + 1, len(named))
    assert chosen is not None, "there is at least one line"
    return Curve(lines, chosen, _settings(results, chosen), notes)


def curve_of(result: Result, *, by: object = None, budgets: Iterable[int | str] | None = None) -> Curve:
    """The curve of a result's one error model and its method. Only the box computes anything again.

    Where the brackets are not exact, they and the default budgets end at the result's own.
    """
    answer, notes = answer_of(result), other_notes(result.notes, result.settings)
    lone_errors_for(Use.CURVE, answer.fitted, answer.stated)
    (allowed,), bounds, method = answer.solver.errors, answer.bounds, answer.solver.method
    rows = answer.fitted.rows.count
    if budgets is not None:
        chosen = given_budgets(budgets, rows)
    else:
        is_exact = answer.entry.is_exact
        chosen = round_budgets(bounds, rows, [allowed.budget]) if is_exact else budgets_up_to(allowed.budget, rows)
    least = _box_least(answer, chosen, bounds) if method.name == "box" else bounds.fewest_lower
    name = allowed.direction if isinstance(allowed, AllowedLabels) else allowed.kind
    groups = _groups(by, Rows(len(result), table="decisions"), notes)
    lines = _by_group(name, method.name, least, bounds.fewest_upper, groups)
    return Curve(lines, chosen, _settings({name: result}, chosen), notes)


def _bracketed(
    result: Result, given: tuple[int, ...] | None, marked: Sequence[int], progress: Progress
) -> tuple[tuple[int, ...], Indices, Indices]:
    """The budgets, and the two ends of the brackets once each of them has been asked."""
    answer = answer_of(result)
    (allowed,), rows = answer.solver.errors, answer.fitted.rows.count
    eligible = rows if isinstance(allowed, AllowedAdditions) else int(allowed.eligible.sum())
    budgets = given or budgets_up_to(eligible, rows, marked)
    for budget, (lower, upper) in zip(budgets, narrowed(answer, budgets, progress), strict=True):
        has_run_out = (lower > budget).sum() <= _LEAST_ROBUST * (lower > 0).sum() and budget >= max(*marked, 3)
        if budget == budgets[-1] or (given is None and has_run_out):
            return tuple(each for each in budgets if each <= budget), lower, upper
    raise AssertionError("the last budget ends the loop")


def _named(fitted: Fitted, errors: object) -> tuple[dict[str, ErrorModel], list[str]]:
    if isinstance(errors, Mapping):
        if not errors or not all(isinstance(name, str) for name in errors):
            raise InputError(f"errors is {quote(errors)}. Name each, as in {{'women': LabelErrors(0, where=mask)}}.")
        return {name: lone_errors_for(Use.CURVE, fitted, each) for name, each in errors.items()}, []
    lone = lone_errors_for(Use.CURVE, fitted, errors)
    if not isinstance(lone, LabelErrors):
        return {lone.kind: lone}, []
    if lone.direction != "both" or fitted.fit.training.labels.classes > 2:
        return {lone.direction: lone}, []
    if fitted.classes is None or fitted.classes.oriented:
        return {direction: replace(lone, direction=direction) for direction in DIRECTIONS}, []
    hint = "Name the positive class with positive= (--positive) to see promote and demote errors as well."
    return {lone.direction: lone}, [hint]


def _box_least(boxed: Answer, budgets: Sequence[int], known: Bounds) -> Indices:
    """One more than the largest of `budgets` at which the box proves each decision.

    Boxes grow with the budget, so a decision that fails once need not be asked again.
    """
    least, rows = np.zeros(len(known), dtype=np.int64), np.arange(len(known))
    for budget in budgets:
        boxed = boxed if budget == boxed.solver.budget else at_budget(boxed, budget)
        proved = (boxed.bounds.fewest_lower > budget) & (known.fewest_lower[rows] > 0)
        if not proved.any():
            break
        least[rows[proved]] = budget + 1
        if proved.mean() < _WORTH_COPYING:
            boxed, rows = boxed.take(np.flatnonzero(proved).tolist()), rows[proved]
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


def _by_group(
    name: str, method: MethodName, least: Indices, most: Indices, groups: Mapping[str, Indices]
) -> list[Line]:
    parts: list[tuple[str | None, Any]] = [(None, slice(None)), *groups.items()]
    return [Line(name, method, group, np.sort(least[rows]), np.sort(most[rows])) for group, rows in parts]


def _cautions(results: Mapping[str, Result], budget: int) -> list[str]:
    """At the curve's largest budget. One that is not about every error model says which it is about."""
    found = {name: find_cautions(answer_of(result), budget) for name, result in results.items()}
    shared = [text for text in next(iter(found.values())) if all(text in each for each in found.values())]
    own = [(name, text) for name, each in found.items() for text in each if text not in shared]
    return shared + [f"On the line {quote(name)}: {text[0].lower()}{text[1:]}" for name, text in own]


def _settings(results: Mapping[str, Result], budgets: Sequence[int]) -> dict[str, Any]:
    """What all the lines share, and under "error_models" what each has of its own."""
    own = ("direction", "eligible_rows", "delta", "group_budgets", "errors")
    first = next(iter(results.values())).settings
    shared = {key: value for key, value in first.items() if key not in (*own, "method")}
    models = {name: {key: each.settings[key] for key in own if key in each.settings} for name, each in results.items()}
    if len(results) > 1:
        every = [answer_of(each).fingerprints["errors"] for each in results.values()]
        shared["fingerprints"] = first["fingerprints"] | {"errors": digest(every)}
    return with_cautions(shared | {"error_models": models}, _cautions(results, max(budgets)))


def lines_of(curve: Curve) -> tuple[Line, ...]:
    """For drawing."""
    return curve._lines
