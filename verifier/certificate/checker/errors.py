"""The errors that are allowed: what every kind has, and wrong labels."""

import re
from collections import Counter
from fractions import Fraction
from typing import Any

from .model import Data, Model
from .reading import about, choice, fields, need, number, quote, typed, whole


def budget_count(budget: Any, count: Any, rows: int) -> int:
    valid = re.fullmatch(r"all|[0-9]+|[0-9]+(\.[0-9]+)?%", typed(budget, str, "budget"))
    need(valid, f"the budget {quote(budget)} is not a whole number, a percentage or all")
    meant = rows if budget == "all" else number(budget[:-1]) * rows // 100 if "%" in budget else number(budget)
    need(whole(count, "count") == meant, f"the budget {quote(budget)} of {rows} rows is {meant}, not {count}")
    return int(count)


class Errors:
    """One entry of `errors`. `apply` makes a list of changes to a dataset, rejecting any that is not allowed."""

    FIELDS = ""

    def __init__(self, entry: dict[str, Any], model: Model) -> None:
        fields(entry, f"kind budget count {self.FIELDS}")
        self.model, self.count = model, budget_count(entry["budget"], entry["count"], model.train.rows)
        self.eligible, self.where = model.train.select(entry.get("where", []))
        self.words = self.read(entry)

    def read(self, entry: dict[str, Any]) -> str:
        raise NotImplementedError

    def apply(self, changes: list[Any], data: Data) -> None:
        raise NotImplementedError

    def scope(self, noun: str) -> str:
        return f"Up to {self.count} of the {sum(self.eligible)} {noun}{self.where}"

    def changed_rows(self, changes: list[Any], names: str) -> dict[int, Any]:
        found: dict[int, Any] = {}
        for change in changes:
            for row in typed(fields(change, names)[0], list, "rows"):
                need(self.eligible[whole(row, "a row", len(self.eligible))], f"row {row} is not eligible")
                need(row not in found, f"row {row} is changed twice")
                found[row] = change
        need(len(found) <= self.count, f"{len(found)} rows are changed, but the budget is {self.count}")
        return found


class LabelErrors(Errors):
    """Row i's amount may move from lows[i] to highs[i]. For a class, -1 and +1 there say that it may fall and rise."""

    FIELDS = "where direction delta groups"

    def read(self, entry: dict[str, Any]) -> str:
        model, train = self.model, self.model.train
        direction = choice(entry["direction"], ("both", "promote", "demote"), "direction")
        need(direction == "both" or len(model.classes) <= 2, "a direction needs two classes or amounts")
        need((entry["delta"] is None) == bool(model.classes), "delta is for amounts, and amounts need it")
        lows, highs, span = train.interval({"low": "-1", "high": "1"} if model.classes else entry["delta"])
        self.eligible = [meets and not checked for meets, checked in zip(self.eligible, model.verified, strict=True)]
        self.lows = [low if self.eligible[i] and direction != "promote" else 0 for i, low in enumerate(lows)]
        self.highs = [high if self.eligible[i] and direction != "demote" else 0 for i, high in enumerate(highs)]
        words = self.scope("labels") + (" may be wrong" if model.classes else f" may move by {span}")
        if not model.classes and dict in map(type, entry["delta"].values()):
            words += self.least_shares()
        if direction != "both":
            ends = list(map(quote, model.classes or ["lower", "higher"]))[:: 1 if direction == "promote" else -1]
            words += f", only from {ends[0]} to {ends[1]}"

        self.groups = [""] * train.rows
        self.caps: dict[str, int] = {}
        if entry["groups"] is not None:
            column, caps = fields(entry["groups"], "column caps")
            self.groups = train.text(column)
            sizes = Counter(self.groups)
            for cap in typed(caps, list, "caps"):
                group, budget, count = fields(cap, "value budget count")
                need(typed(group, str, "a group") not in self.caps, f"the group {quote(group)} is listed twice")
                self.caps[group] = budget_count(budget, count, sizes[group])
                words += f"; at most {count} of the {sizes[group]} where {quote(column)} is {quote(group)}"
        return words + ("" if self.allows_a_change() else ". So NO LABEL CAN CHANGE")

    def least_shares(self) -> str:
        """Each row's own ends may stand for a percentage, which a reader could not otherwise confirm."""
        rows = [(i, label) for i, label in enumerate(self.model.labels) if label and self.eligible[i]]
        fall, rise = (
            about(min((abs(Fraction(100 * ends[i], label)) for i, label in rows), default=0))
            for ends in (self.lows, self.highs)
        )
        return f", which lets each fall by at least {fall}% of its size and rise by at least {rise}%" * bool(rows)

    def allows_a_change(self) -> bool:
        classes = len(self.model.classes)
        for label, low, high, group in zip(self.model.labels, self.lows, self.highs, self.groups, strict=True):
            if ((low if label else high) if classes == 2 else low or high) and self.caps.get(group, 1):
                return self.count > 0
        return False

    def apply(self, changes: list[Any], data: Data) -> None:
        classes = len(self.model.classes)
        rows = self.changed_rows(changes, "rows label" if classes else "rows shift")
        for group, count in Counter(self.groups[row] for row in rows).items():
            need(count <= self.caps.get(group, count), f"the group {quote(group)} is over its cap")
        for row, change in rows.items():
            shift = self.model.label(change["label"]) - data.labels[row] if classes else number(change["shift"])
            need(classes > 2 or self.lows[row] <= shift <= self.highs[row], f"row {row}'s label cannot change so")
            data.labels[row] += shift


KINDS: dict[str, type[Errors]] = {"labels": LabelErrors}
