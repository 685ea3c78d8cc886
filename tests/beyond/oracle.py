"""Datasets in plain fractions, refitted from scratch. Shares no code with the package."""

import itertools
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
import pandas as pd

import verifier


def exact(value):
    return value if isinstance(value, str | Fraction) else Fraction(repr(float(value)))


@dataclass(frozen=True)
class Row:
    cells: dict
    label: Fraction
    weight: Fraction = Fraction(1)


@dataclass(frozen=True)
class Labels:
    budget: int
    rows: tuple
    delta: tuple | None = None


@dataclass(frozen=True)
class Features:
    budget: int
    rows: tuple
    deltas: dict


@dataclass(frozen=True)
class Spurious:
    budget: int
    rows: tuple


@dataclass(frozen=True)
class Missing:
    """`domain` has a tuple for a range, and a list for separate values."""

    budget: int
    domain: dict
    label: tuple | list
    weight: Fraction = Fraction(1)


@dataclass(frozen=True)
class Instance:
    rows: list
    points: list
    errors: list
    ridge: Fraction = Fraction(1)
    intercept: bool = True
    standardize: bool = False
    classes: bool = True
    rule: dict = field(default_factory=dict)

    def vector(self, cells):
        vector = [Fraction(1)] * self.intercept
        for name, value in cells.items():
            levels = sorted({row.cells[name] for row in self.rows}) if isinstance(value, str) else None
            vector += [Fraction(value == level) for level in levels] if levels else [value]
        return vector

    def penalties(self):
        diagonal, total = [0] * self.intercept, sum(row.weight for row in self.rows)
        for name, value in self.rows[0].cells.items():
            if isinstance(value, str):
                diagonal += [1] * len({row.cells[name] for row in self.rows})
                continue
            mean, square = (sum(r.weight * r.cells[name] ** power for r in self.rows) / total for power in (1, 2))
            diagonal.append((square - mean**2 or 1) if self.standardize else 1)
        return [self.ridge * entry for entry in diagonal]

    def equations(self, rows):
        """[A b]. Cells may be of any ring, such as Z3's terms."""
        lines = [(row.weight, [*self.vector(row.cells), row.label]) for row in rows]
        penalties = self.penalties()
        return [
            [sum(w * v[i] * v[j] for w, v in lines) + (i == j) * penalty for j in range(len(penalties) + 1)]
            for i, penalty in enumerate(penalties)
        ]

    def scores(self, rows):
        """Of every point; None where these rows do not determine it."""
        matrix = [[Fraction(entry) for entry in line] for line in self.equations(rows)]
        rests = [[*self.vector(point), Fraction(0)] for point in self.points]
        for column, pivot in enumerate(matrix):  # A is semidefinite, so a zero pivot has a zero row
            for line in matrix[column + 1 :] + rests if pivot[column] else ():
                multiple = line[column] / pivot[column]
                line[:] = [entry - multiple * other for entry, other in zip(line, pivot, strict=True)]
        return [None if any(rest[:-1]) else -rest[-1] for rest in rests]

    def changes_decision(self, old, new):
        if "epsilon" in self.rule:
            return abs(new - old) > self.rule["epsilon"]
        return (new > self.rule.get("threshold", 0)) != (old > self.rule.get("threshold", 0))

    def label_ends(self, errors, row):
        return [-row.label] if self.classes else [row.label + end for end in errors.delta]

    def all_discrete(self):
        """Every allowed dataset, if only labels change and rows are removed."""

        def variants(errors):
            for size in range(errors.budget + 1):
                for places in itertools.combinations(errors.rows, size):
                    ends = [
                        [None] if isinstance(errors, Spurious) else self.label_ends(errors, self.rows[p])
                        for p in places
                    ]
                    yield from (list(zip(places, new, strict=True)) for new in itertools.product(*ends))

        for choice in itertools.product(*map(variants, self.errors)):
            edits = [edit for edits in choice for edit in edits]
            labels, gone = {p: new for p, new in edits if new is not None}, {p for p, new in edits if new is None}
            yield [replace(row, label=labels.get(p, row.label)) for p, row in enumerate(self.rows) if p not in gone]

    def sample(self, random, *, corner):
        """One allowed dataset, with every free number at an end of its range or inside it."""

        def draw(values):
            if isinstance(values, list):
                return random.choice(values)
            return (
                random.choice(values)
                if corner
                else values[0] + Fraction(random.randint(0, 16), 16) * (values[1] - values[0])
            )

        rows, added = dict(enumerate(self.rows)), []
        for errors in self.errors:
            size = errors.budget if random.random() < 0.8 else random.randint(0, errors.budget)
            if isinstance(errors, Missing):
                cells = ({name: draw(values) for name, values in errors.domain.items()} for _ in range(size))
                added += [Row(each, draw(errors.label), errors.weight) for each in cells]
                continue
            for place in rows.keys() & random.sample(errors.rows, min(size, len(errors.rows))):
                row = rows.pop(place)
                if isinstance(errors, Labels):
                    rows[place] = replace(row, label=random.choice(self.label_ends(errors, row)))
                elif isinstance(errors, Features):
                    moved = {name: row.cells[name] + draw(delta) for name, delta in errors.deltas.items()}
                    rows[place] = replace(row, cells=row.cells | moved)
        return [*rows.values(), *added]

    def apply(self, witness):
        """The dataset that a witness frame describes, after checking that it is allowed."""
        rows, added, used = dict(enumerate(self.rows)), {}, [set() for _ in self.errors]

        def charge(kind, place, column=None):
            (owner,) = (
                number
                for number, errors in enumerate(self.errors)
                if isinstance(errors, kind) and place in errors.rows and (column is None or column in errors.deltas)
            )
            used[owner].add(place)
            assert len(used[owner]) <= self.errors[owner].budget
            return self.errors[owner]

        for change, place, column, old, new in witness[["change", "row", "column", "old", "new"]].to_numpy():
            if change == "added":
                added.setdefault(place, {})[column] = exact(new)
            elif change == "removed":
                charge(Spurious, place)
                assert rows.pop(place) == self.rows[place]
            elif change == "label":
                errors = charge(Labels, place)
                assert exact(old) == rows[place].label
                assert min(ends := self.label_ends(errors, rows[place])) <= exact(new) <= max(ends)
                rows[place] = replace(rows[place], label=exact(new))
            else:
                low, high = charge(Features, place, column).deltas[column]
                assert exact(old) == rows[place].cells[column]
                assert low <= exact(new) - exact(old) <= high
                rows[place] = replace(rows[place], cells=rows[place].cells | {column: exact(new)})
        extra = []
        for cells in added.values():
            (errors,) = (errors for errors in self.errors if isinstance(errors, Missing))
            copies, label = int(cells.pop("(copies)")), cells.pop("(label)")
            for value, values in zip([*cells.values(), label], [*errors.domain.values(), errors.label], strict=True):
                assert value in values if isinstance(values, list) else values[0] <= value <= values[1]
            extra += [Row(cells, label, errors.weight)] * copies
            assert len(extra) <= errors.budget
        return [*rows.values(), *extra]

    def model(self):
        return verifier.fit(
            _frame([row.cells for row in self.rows]),
            [int(row.label) if self.classes else float(row.label) for row in self.rows],
            task="classification" if self.classes else "regression",
            ridge=self.ridge,
            intercept=self.intercept,
            standardize=self.standardize,
            sample_weight=[float(row.weight) for row in self.rows],
        )

    def certify(self, arithmetic="auto"):
        errors = [self._declared(errors) for errors in self.errors]
        return self.model().certify(_frame(self.points), errors, arithmetic=arithmetic, **self.rule)

    def _declared(self, errors):
        if isinstance(errors, Missing):
            label = errors.label if not self.classes else int(errors.label[0]) if len(errors.label) == 1 else None
            return verifier.MissingRows(errors.budget, domain=errors.domain, label=label, weight=errors.weight)
        where = np.isin(np.arange(len(self.rows)), errors.rows)
        if isinstance(errors, Labels):
            return verifier.LabelErrors(errors.budget, where=where, delta=errors.delta)
        if isinstance(errors, Features):
            return verifier.FeatureErrors(errors.deltas, errors.budget, where=where)
        return verifier.SpuriousRows(errors.budget, where=where)


def _frame(rows):
    return pd.DataFrame([{name: v if isinstance(v, str) else float(v) for name, v in cells.items()} for cells in rows])
