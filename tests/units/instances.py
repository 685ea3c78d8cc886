"""Small questions in the label's own units, and refits of every allowed dataset at 200 bits."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
from mpmath.ctx_mp import MPContext

import verifier

mp = MPContext()
mp.prec = 200
ROWS, BUDGET, POINTS = 6, 2, [-3, -1, 0, 0, 2, 5]


def number(value):
    exact = value if isinstance(value, Fraction) else Fraction(str(value))
    return mp.mpf(exact.numerator) / exact.denominator


def size(given, of):
    return number(given[:-1]) / 100 * abs(of) if isinstance(given, str) else number(given)


def predictions(x, y, log):
    """With a penalty of 1 and a free intercept."""
    targets = [mp.log(label) if log else label for label in y]
    mean, level = sum(x) / len(x), sum(targets) / len(x)
    slope = sum((v - mean) * t for v, t in zip(x, targets, strict=True)) / (sum((v - mean) ** 2 for v in x) + 1)
    return [(mp.exp if log else mp.mpf)(level + slope * (point - mean)) for point in POINTS]


class Instance:
    def __init__(self, seed, log, form):
        random = np.random.default_rng(seed)
        self.log, self.x = log, random.integers(-4, 5, ROWS).tolist()
        self.y = (random.uniform(30, 200, ROWS) * random.choice([1] if log else [1, 1, -1], ROWS)).round(2).tolist()
        self.delta = [("-20%", "20%"), ("-10%", "100/3%"), (-15, "5%"), (0, 40)][seed % 4]
        self.model = verifier.fit(np.array(self.x), self.y, task="regression", log_label=log)
        self.given = self.refit(dict(enumerate(map(number, self.y))))
        near = (np.array(self.given, dtype=float) * random.uniform(0.85, 1.15, len(POINTS))).round(1)
        self.rule = {
            "share": {"epsilon": f"{random.integers(2, 15)}%"},
            "amount": {"epsilon": int(random.integers(2, 20))},
            "own epsilon": {"epsilon": random.choice([1, 5, 10, 20, 1000], len(POINTS))},
            "threshold": {"threshold": float(near[2])},
            "own threshold": {"threshold": near},
        }[form]

    def refit(self, labels, x=None):
        return predictions([number((x or self.x)[row]) for row in labels], list(labels.values()), self.log)

    def relabelled(self):
        labels = dict(enumerate(map(number, self.y)))
        for count in range(ROWS + 1):
            for rows, ends in product(combinations(labels, count), product(self.delta, repeat=count)):
                moved = {row: labels[row] + size(end, labels[row]) for row, end in zip(rows, ends, strict=True)}
                yield count, self.refit(labels | moved)
            if count == BUDGET + 1:
                return

    def changes(self, place, new):
        ((name, limit),), old = self.rule.items(), self.given[place]
        limit = size(limit[place].item() if isinstance(limit, np.ndarray) else limit, old)
        return abs(new - old) > limit if name == "epsilon" else (new > limit) != (old > limit)

    def certify(self, errors, **options):
        return self.model.certify(np.array(POINTS).reshape(-1, 1), errors, **self.rule, **options)


FORMS = ["share", "amount", "own epsilon", "threshold", "own threshold"]
