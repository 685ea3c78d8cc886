"""Small panels, and an oracle that gives every group a column and solves in fractions."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
from flint import fmpq, fmpq_mat

import verifier


def exact(value):
    return fmpq(*Fraction(str(value)).as_integer_ratio())


@dataclass
class Panel:
    """`table` has the column "firm" and then numbers. The vectors asked about are `cases` and then the slopes."""

    table: pd.DataFrame
    labels: np.ndarray
    weights: np.ndarray
    cases: pd.DataFrame
    ridge: int = 0
    standardize: bool = False
    has_columns: bool = False
    """Whether the firms are a category, beside an intercept, so that a penalty applies to them too."""

    @classmethod
    def random(cls, seed, sizes=None, columns=None, penalised=True, has_columns=False):
        random = np.random.default_rng(seed)
        sizes = random.integers(1, 6, 3) if sizes is None else sizes
        firm, columns = np.repeat(np.arange(len(sizes)), sizes), random.integers(3) if columns is None else columns
        cells, digits = random.normal(size=(len(firm), columns)) + firm[:, None], seed % 2
        table = pd.DataFrame({"firm": firm, **{f"x{j}": cells[:, j].round(digits) for j in range(columns)}})
        labels = (cells.sum(axis=1) + random.normal(size=len(firm)) - firm).round(digits)
        weights = random.choice([0, 0.5, 1, 3], len(firm), p=[0.1, 0.3, 0.3, 0.3]) if seed % 3 == 0 else firm * 0 + 1.0
        weights[-1] = 1
        cases = table.drop_duplicates("firm").reset_index(drop=True)
        cases.iloc[1:, 1:] += 1
        return cls(table, labels, weights, cases, int(penalised and seed % 5 < 2), seed % 5 == 0, has_columns)

    def fit(self):
        how = {"categorical": ["firm"]} if self.has_columns else {"absorb": "firm"}
        options = {"ridge": self.ridge, "standardize": self.standardize, "sample_weight": self.weights}
        return verifier.fit(self.table, self.labels, task="regression", **options, **how)

    def __post_init__(self):
        firms, self.slopes = sorted(set(self.table["firm"])), self.table.shape[1] - 1
        self.rows, asked = (
            [
                [*map(exact, cells), *(fmpq(int(firm == each)) for each in firms)]
                for firm, *cells in frame.to_numpy().tolist()
            ]
            for frame in (self.table, self.cases)
        )
        if self.has_columns:
            self.rows, asked = ([[*row, fmpq(1)] for row in rows] for rows in (self.rows, asked))
        self.width = len(self.rows[0])
        self.vectors = asked + np.eye(self.width, dtype=int)[: self.slopes].tolist()
        self._penalty = fmpq_mat(self.width, self.width + 1)
        for j in range(self.slopes, self.width - 1) if self.has_columns else ():
            self._penalty[j, j] = self.ridge
        weights = np.array([exact(weight) for weight in self.weights.tolist()])
        for j, column in enumerate(np.array(self.rows).T[: self.slopes]):
            variance = (weights @ column**2) / weights.sum() - (weights @ column / weights.sum()) ** 2
            self._penalty[j, j] = self.ridge * (variance if self.standardize and variance else 1)

    def scores(self, removed=(), labels=None):
        """None for each vector that the rows do not determine."""
        labels = self.labels.tolist() if labels is None else labels
        weights = [0 if row in removed else exact(weight) for row, weight in enumerate(self.weights.tolist())]
        weighted = fmpq_mat([[weight * cell for cell in row] for weight, row in zip(weights, self.rows, strict=True)])
        whole = fmpq_mat([[*row, exact(label)] for row, label in zip(self.rows, labels, strict=True)])
        reduced, rank = (weighted.transpose() * whole + self._penalty).rref()
        lines = reduced.tolist()[:rank]
        pivots = [next(j for j, entry in enumerate(line) if entry) for line in lines]
        found = []
        for vector in self.vectors:
            made = (fmpq_mat([[vector[j] for j in pivots]]) * fmpq_mat(lines)).entries()
            found.append(Fraction(str(made[-1])) if made[:-1] == vector else None)
        return found

    def removals(self, budget, eligible=None):
        """Each allowed set of rows with its scores, the smallest first."""
        rows = range(len(self.rows)) if eligible is None else np.flatnonzero(eligible).tolist()
        return [(gone, self.scores(gone)) for size in range(budget + 1) for gone in combinations(rows, size)]

    def shown(self, frame):
        """As the model takes it."""
        return frame

    def answers(self, model, errors, **method):
        """For each vector: its result, its place there, and its record. Cases have a threshold of 0."""
        results = (
            model.certify(self.shown(self.cases), errors, threshold=0, **method),
            model.coefficients(errors, **method),
        )
        places = range(len(self.cases)), [model.coefficient_names.index(name) for name in self.table.columns[1:]]
        for result, own in zip(results, places, strict=True):
            frame = result.to_frame()
            records = list(frame.astype(object).where(frame.notna(), None).itertuples())
            yield from ((result, place, records[place]) for place in own)

    def decision(self, vector, score):
        return score > 0 if vector < len(self.cases) else (score > 0) - (score < 0)


class Dummies(Panel):
    """Without a penalty, and with a flag for each firm but the first."""

    def shown(self, frame):
        return pd.get_dummies(frame, columns=["firm"], drop_first=True, dtype=float)

    def fit(self):
        return verifier.fit(self.shown(self.table), self.labels, task="regression", ridge=0, sample_weight=self.weights)


def assert_true_of_removals(panel, model, errors, every, **method):
    """Returns the records, with the fewest rows that change each decision and whether all datasets determine it."""
    found = []
    for vector, (result, place, record) in enumerate(panel.answers(model, errors, **method)):
        given, scores = every[0][1][vector], [(gone, each[vector]) for gone, each in every]
        if given is None:
            assert (record.verdict, record.score) == ("unknown", None)
            continue
        known = [score for _, score in scores if score is not None]
        changes = [
            len(gone)
            for gone, score in scores
            if score is not None and panel.decision(vector, score) != panel.decision(vector, given)
        ]
        lost = [len(gone) for gone, score in scores if score is None]
        assert record.lower <= min(known) <= max(known) <= record.upper
        assert float(min(known)) - 1e-9 <= record.attained_lower <= record.attained_upper <= float(max(known)) + 1e-9
        assert (record.fewest_errors_lower or 0) <= min(changes + lost, default=np.inf)
        assert not lost or (record.lower, record.upper) == (-np.inf, np.inf)
        assert record.verdict != ("robust" if changes or lost else "fragile")
        if (witness := result.witness(place)) is not None:
            after = dict(scores)[tuple(sorted(witness["row"]))]
            assert panel.decision(vector, after) != panel.decision(vector, given)
        assert record.fewest_errors_upper == (None if witness is None else len(witness))
        for end in ("lower", "upper"):
            reached = dict(scores)[tuple(sorted(result.witness(place, end)["row"]))]
            assert abs(reached - getattr(record, f"attained_{end}")) < 1e-8
        found.append((record, min(changes, default=None), not lost))
    return found
