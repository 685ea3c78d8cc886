"""The errors that a command assumes. The flags and `--errors` state them as the same sections."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifier.api.budget import Budget
from verifier.api.errors import ErrorModel, FeatureErrors, LabelErrors, MissingRows, SpuriousRows
from verifier.cli.options import ErrorOptions, RuleOptions, Task
from verifier.core.arithmetic.exact import decimal_of, nearest_float
from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.conditions import Selection, blank_cautions, parse_condition, rows_where
from verifier.tables.error_scope import ErrorScope
from verifier.tables.settings import percentage, percentage_text, to_fraction
from verifier.tables.spelling import Mask
from verifier.tables.table import Table
from verifier.tables.text import count, fold, listing, quote


@dataclass(frozen=True)
class Section:
    """One error model, as written. `title` says where in a file, for messages, and is empty for the flags."""

    kind: str
    title: str = ""
    budget: str = "all"
    where: Sequence[str] = ()
    direction: str = "both"
    delta: Any = None
    delta_by: str | None = None
    budget_by: str | None = None
    group_budgets: dict[str, Any] = field(default_factory=dict)
    suspects: str | None = None
    missing_rows: dict[str, Any] = field(default_factory=dict)
    """The arguments of `MissingRows`."""

    def __post_init__(self) -> None:
        """All that can be checked without the data."""
        Budget.parse(self.budget, self.name_of("budget"))
        if self.kind == "features" and not (isinstance(self.delta, dict) and self.delta):
            raise InputError(
                "It needs a delta for each noisy column, as in delta.weight = 5 or delta.height = [-1, 2]."
            )
        if self.delta_by is not None and self.delta is None:
            raise InputError("It has delta_by but no delta. Add a delta for each group.")
        if (self.budget_by is not None) != bool(self.group_budgets):
            both = "budget_by and group_budgets" if self.title else "--budget-by and --group-budget"
            raise InputError(f"{both} go together. Give both, or neither.")

    def name_of(self, key: str) -> str:
        if key == "budget" and self.kind != "labels" and not self.title:
            return f"--{self.kind}-rows"
        return key if self.title else f"--{key.replace('_', '-')}"

    def scope(self, table: Table) -> ErrorScope:
        with within(self.title):
            conditions = [parse_condition(text, table) for text in self.where]
            budget_by = None if self.budget_by is None else table.find(self.budget_by, self.name_of("budget_by"))
        return ErrorScope(self.kind, self.budget.strip(), conditions, budget_by, self.suspects, self.delta_by)

    def error_model(self, table: Table, scope: ErrorScope) -> ErrorModel:
        """`table` has the model's training rows."""
        if (budget := Budget.parse(self.budget)).share and not budget.rows(len(table)):
            share = f"{self.title}: " * bool(self.title) + f"{self.budget} of {count(len(table), 'row')}"
            table.source.note(f"{share} rounds down to 0, so it allows no error.")
        with within(self.title):
            if self.kind == "missing":
                return MissingRows(self.budget, **self.missing_rows)
            where = rows_where(table, scope.conditions)
            cautions = blank_cautions(table, scope.conditions, scope.listed)
            eligible = Selection(where if scope.listed is None else where & scope.listed, cautions)
            if self.kind == "spurious":
                return SpuriousRows(self.budget, where=eligible)
            if self.kind == "features":
                deltas = {name: self._delta(delta, table, where) for name, delta in self.delta.items()}
                return FeatureErrors(deltas, self.budget, where=eligible)
            direction: Any = fold(self.direction)
            return LabelErrors(
                self.budget,
                where=eligible,
                direction=direction,
                delta=None if self.delta is None else self._delta(self.delta, table, where),
                groups=table.text(scope.budget_by, allow_empty=True) if scope.budget_by else None,
                group_budgets=self.group_budgets or None,
            )

    def _delta(self, given: Any, table: Table, where: Mask) -> Any:
        """As the error models take it: a radius or (low, high), each one number or one a row."""
        if self.delta_by is not None and isinstance(given, dict):
            return _by_group(given, table, table.find(self.delta_by, "delta_by"), where)
        ends = [_end(end, table, where) for end in _ends(given)]
        return ends[0] if len(ends) == 1 else tuple(ends)


@dataclass(frozen=True)
class ErrorSpec:
    """`path` is the file that has the sections, or None for the flags."""

    sections: Sequence[Section]
    path: Path | None = None

    @classmethod
    def of_flags(cls, budget: str, flags: ErrorOptions) -> ErrorSpec:
        caps: dict[str, str] = {}
        for text in flags.group_budget or ():
            group, sign, cap = text.rpartition("=")
            if not sign or group.strip() in caps:
                raise InputError(f"--group-budget {quote(text)}: give each group once, like A=1% or A=25.")
            caps[group.strip()] = cap
        labels = Section(
            "labels",
            budget=budget,
            where=flags.where or (),
            direction=flags.direction.value,
            delta=flags.delta,
            budget_by=flags.budget_by,
            group_budgets=caps,
            suspects=None if flags.suspects is None else str(flags.suspects),
        )
        return cls([labels])

    @property
    def labels(self) -> Section | None:
        return next((section for section in self.sections if section.kind == "labels"), None)

    @property
    def suspects(self) -> Path | None:
        """The list of the only labels that may be wrong. In a file, a relative path starts from its folder."""
        listed = self.labels.suspects if self.labels else None
        return None if listed is None else (self.path.parent if self.path else Path()) / listed

    @property
    def amounts_remedy(self) -> str:
        """How to say that the labels are amounts."""
        delta = f", and a delta under [[labels]] in {self.path}" if self.labels else ""
        return "add --delta" if self.takes_delta_flag else f"add --task regression{delta}"

    @property
    def takes_delta_flag(self) -> bool:
        return self.path is None and self.labels is not None

    def task(self, given: Task | None, rule: RuleOptions | None) -> Task:
        """A delta for the labels implies amounts, and so does `--epsilon`. Refuses a rule that does not fit."""
        labels, has_epsilon = self.labels, rule is not None and rule.epsilon is not None
        has_delta = labels is not None and labels.delta is not None
        delta = f"a delta under [[labels]] in {self.path}" if self.path else "--delta"
        if given is Task.classification and (has_delta or has_epsilon):
            cause = delta if has_delta else "--epsilon"
            raise InputError(f"--task is classification, but {cause} is for amounts. Leave one of them out.")
        if given is not Task.regression and not has_delta and not has_epsilon:
            return Task.classification
        if labels is not None and not has_delta:
            raise InputError(
                "--epsilon is for amounts. " * (given is None)
                + f"Amounts need {delta}: how far a wrong label may be off, such as 1000 or 0:10000."
            )
        if rule is not None and rule.cutoff is not None:
            raise InputError("--cutoff is for two classes. For amounts, use --threshold or --epsilon.")
        if rule is not None and has_epsilon == (rule.threshold is not None):
            raise InputError(
                "Amounts need exactly one of --epsilon (how far a prediction may move) and --threshold (a value that "
                "it must not cross)."
            )
        return Task.regression


@contextmanager
def within(title: str) -> Iterator[None]:
    """Opens a refusal with its place, if there is one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{title}: {error}" if title else str(error)) from None


def _ends(delta: Any) -> list[Any]:
    """One radius, or two ends, which may be written LOW:HIGH as on the command line."""
    ends = delta.split(":") if isinstance(delta, str) else delta if isinstance(delta, list) else [delta]
    if len(ends) != 2 and (isinstance(delta, list) or len(ends) != 1):
        raise InputError(f"A delta is {quote(delta)}. Give a radius such as 5, or two ends such as '0:10000'.")
    return ends


def _end(given: Any, table: Table, where: Mask) -> Any:
    if not isinstance(given, dict):
        return to_fraction(given, "A delta") if percentage(given, "A delta") is None else given
    if list(given) != ["column"] or not isinstance(given["column"], str):
        raise InputError(
            f"A delta is {quote(given)}. For one that differs by group, add delta_by; to read it from the training "
            'file, write { column = "name" }. Put a column name that has a dot in quotes.'
        )
    numbers = np.zeros(len(table))
    numbers[where] = table.take(where).numbers(table.find(given["column"], "delta"))
    return numbers


def _by_group(given: dict[str, Any], table: Table, column: str, where: Mask) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every group that has an eligible row needs a delta, since a forgotten one would prove too much."""
    found = table.categories(column, allow_empty=True)
    places = {value_key(name): place for place, name in enumerate(found.names)}
    intervals: dict[int, list[Fraction | str]] = {}
    for name, delta in given.items():
        place = places.get(value_key(name))
        if place is None or place in intervals:
            problem = "has two deltas" if place in intervals else f"is not in {quote(column)}"
            raise InputError(f"The group {quote(name)} {problem}. Give one to each of {listing(found.names)}.")
        ends = [(percentage(end, "A delta"), end) for end in _ends(delta)]
        sizes = [to_fraction(end, f"The delta of {quote(name)}") if share is None else share for share, end in ends]
        low, high = (-sizes[0], sizes[0]) if len(ends) == 1 else sizes
        shares = zip((low, high), (ends[0][0], ends[-1][0]), strict=True)
        intervals[place] = [size if share is None else percentage_text(size) for size, share in shares]
        if not low <= 0 <= high:
            raise InputError(
                f"The delta of {quote(name)} is {quote(delta)}. Give a radius of 0 or more, or ends around 0."
            )
    if forgotten := [found.names[place] for place in np.unique(found.index[where]).tolist() if place not in intervals]:
        raise InputError(f"There is no delta for {listing(forgotten)} in {quote(column)}. Add one; 0 means no error.")
    exact = np.array([intervals.get(place, [Fraction(0)] * 2) for place in range(len(found.names))], dtype=object)
    are_floats = all(isinstance(end, Fraction) and decimal_of(nearest_float(end)) == end for end in exact.flat)
    lows, highs = (exact.astype(float) if are_floats else exact).T
    return lows[found.index], highs[found.index]
