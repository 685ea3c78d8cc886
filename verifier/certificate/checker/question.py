"""What is asked: the vector x behind each claim, and how far its score may move before the decision changes."""

import operator
from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

from .model import Design, Model
from .reading import MAX_CELLS, Exact, Table, fields, integers, need, number, quote, typed, whole

FALL, RISE = -1, 1

Targets = tuple[int, ...] | None  # what each class counts as in one fit; None for amounts, which count as themselves


class Scores(Protocol):
    radius: Exact  # the true scores are this near

    def score(self, targets: Targets) -> Fraction: ...


class Margin(NamedTuple):
    """The decision changes if the score for `targets` moves to `side` by more than `room`, which is known to `slack`.

    The movement is counted from the score as computed.
    """

    targets: Targets
    side: int
    room: Exact
    tie_changes: bool
    slack: Exact = 0

    def surely_crossed(self, least_movement: Exact) -> bool:
        return self._crossed(least_movement - self.slack)

    def surely_kept(self, most_movement: Exact) -> bool:
        return not self._crossed(most_movement + self.slack)

    def _crossed(self, movement: Exact) -> bool:
        return movement >= self.room if self.tie_changes else movement > self.room


class Subject(NamedTuple):
    """What a claim is about. x is None if it involves a category that training never saw."""

    x: tuple[Exact, ...] | None
    level: Exact  # its threshold or its epsilon
    fit_of: int | None = None  # for a contrast among several classes, the class whose fit it is in


class Question:
    def __init__(self, value: Any, model: Model, table: Table, version: int) -> None:
        id_column, threshold, epsilon, self.contrasts = fields(value, "id threshold epsilon contrasts")
        self.model, self.table, self.ids = model, table, table.text(id_column)
        self.of_rows, self.by_epsilon = self.contrasts is None, epsilon is not None
        claims = table.rows if self.of_rows else len(typed(self.contrasts, list, "contrasts"))
        need(claims * len(model.names) <= MAX_CELLS, "claims times design columns is past the format's limit")
        level = epsilon if self.by_epsilon else threshold
        self.relative = self.by_epsilon and type(level) is dict and "share" in level and self.of_rows and version > 1
        if self.relative:
            self.levels = [number(*fields(level, "share"))] * max(claims, 1)
            level = f"{level['share']} times its own magnitude"
        elif type(level) is dict and self.of_rows and version > 1:
            self.levels = table.numbers(*fields(level, "column"))
            level = f"its own number in the column {quote(level['column'])}"
        else:
            self.levels = [0 if level is None else number(level)] * max(claims, 1)
        self.sides = model.classes or ["at or below", "above"]
        if self.of_rows and len(model.classes) > 2:
            need(level is None, "several classes take neither threshold nor epsilon")
            self.words = "The highest class score decides, the earlier in a tie. Scores are margins over the runner-up."
        elif self.by_epsilon:
            valid = threshold is None and min(self.levels, default=0) >= 0
            need(valid, "epsilon must be at least 0, and excludes a threshold")
            need(not (self.of_rows and model.classes), "a decision between classes takes no epsilon")
            self.words = f"A score counts as changed if it moves by more than {level}."
        else:
            need(level is not None, "a threshold or an epsilon is needed")
            self.words = f"The decision is {quote(self.sides[1])} exactly when the score is above {level}."
            if not self.of_rows:
                self.words = f"The decision is the sign of the score less {level}: positive, negative or zero."

    def subjects(self) -> list[tuple[Subject, str | None, str]]:
        """For each claim: its subject, the id it must have (None for any), and what it is in words."""
        self.design = self.model.encode(self.table) if self.table.rows else Design({}, [])
        if self.of_rows:
            return [(Subject(self.mean([row]), self.levels[row]), name, "") for row, name in enumerate(self.ids)]
        return [self.contrast(contrast) for contrast in self.contrasts]

    def mean(self, rows: list[int]) -> tuple[Exact, ...] | None:
        need(rows, "no row meets the conditions of a mean")
        ones = Counter(columns[row] for columns in self.design.ones for row in rows)
        sums: list[Exact] = [ones[column] for column in range(len(self.model.names))]
        for column, values in self.design.numbers.items():
            sums[column] = values[rows[0]] if len(rows) == 1 else total([values[row] for row in rows])
        return None if -1 in ones else tuple(sums if len(rows) == 1 else (Fraction(each, len(rows)) for each in sums))

    def side(self, value: Any) -> tuple[tuple[Exact, ...] | None, str]:
        names = self.model.names
        if "mean" in typed(value, dict, "a side of a contrast"):
            chosen, where = self.table.select(*fields(value, "mean"))
            rows = [row for row, meets in enumerate(chosen) if meets]
            return self.mean(rows), f"the mean score of the {len(rows)} decisions{where}"
        column = whole(fields(value, "coefficient")[0], "coefficient", len(names))
        return tuple(int(other == column) for other in range(len(names))), f"the coefficient of {quote(names[column])}"

    def contrast(self, value: Any) -> tuple[Subject, str | None, str]:
        plus, minus, name = fields(value, "plus minus class")
        need((name is None) == (len(self.model.classes) <= 2), "class is for several classes, and they need it")
        x, words = self.side(plus)
        if minus is not None:
            other, other_words = self.side(minus)
            x = None if x is None or other is None else tuple(map(operator.sub, x, other))
            words += f" less {other_words}"
        subject = Subject(x, self.levels[0])
        if name is not None:
            fit_of = int(self.model.label(name))
            return Subject(x, subject.level, fit_of), None, f" ({words}, for class {quote(name)})"
        if minus is None and "coefficient" in plus:
            return subject, self.model.names[plus["coefficient"]], " (a coefficient)"
        return subject, None, f" ({words})"

    def decide(self, subject: Subject, scores: Scores) -> tuple[str | None, list[Margin]]:
        """The true decision, and the margins that must all be kept for it to stand."""
        classes = range(len(self.model.classes))

        def against_rest(chosen: int) -> tuple[int, ...]:
            return tuple(1 if other == chosen else -1 for other in classes)

        targets = against_rest(1 if subject.fit_of is None else subject.fit_of) if classes else None
        if self.by_epsilon:
            room = subject.level * abs(scores.score(targets)) if self.relative else subject.level
            slack = scores.radius * (1 + subject.level if self.relative else 1)
            return None, [Margin(targets, side, room, False, slack) for side in (FALL, RISE)]
        if self.of_rows and len(classes) > 2:
            winner = max(classes, key=lambda each: (scores.score(against_rest(each)), -each))
            decision, margins = self.model.classes[winner], []
            for rival in (each for each in classes if each != winner):
                lead = tuple(map(operator.sub, against_rest(winner), against_rest(rival)))
                margins.append(Margin(lead, FALL, scores.score(lead), rival < winner))
        elif (excess := scores.score(targets) - subject.level) > 0:
            decision, margins = self.sides[1] if self.of_rows else "positive", [Margin(targets, FALL, excess, True)]
        elif self.of_rows:
            decision, margins = self.sides[0], [Margin(targets, RISE, -excess, False)]
        elif excess < 0:
            decision, margins = "negative", [Margin(targets, RISE, -excess, True)]
        else:
            decision, margins = "zero", [Margin(targets, side, 0, False) for side in (FALL, RISE)]
        need(all(each.surely_kept(scores.radius) for each in margins), "its rounded proof leaves its decision open")
        return decision, margins


def total(values: list[Exact]) -> Fraction:
    scale, [scaled] = integers(values)
    return Fraction(sum(scaled), scale)
