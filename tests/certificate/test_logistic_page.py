"""A second writer, which follows docs/reference/certificate-logistic.md in floats and shares no code with the product.

The checker must accept a threshold just beyond the page's bound and reject one just inside it. So it has each term of
the page, and no other.
"""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from tests.certificate.logistic_forgeries import rejection
from tests.certificate.oracle import Draft

CUTS = [0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, *range(3, 13)]
UNIT, RIDGE, FLIPS, ROWS = 4096, 0.5, 2, 150


def chord(move):
    return move / math.expm1(move) if move else 1


def psi(move):
    return (1 - chord(move)) / move if move else 0.5


class Page:
    """One case, without extreme rows. Its coefficients are off by `error`, so that the residual's terms show."""

    def __init__(self, rng, error):
        self.X = np.column_stack([np.ones(ROWS), rng.integers(-1, 2, (ROWS, 2)) * [1, 0.5]])
        self.y, self.w = rng.random(ROWS) < expit(self.X @ [-0.5, 1, 0.5]), rng.choice([0.5, 1.25], ROWS)
        distinct = list(dict.fromkeys(map(tuple, self.X)))
        self.points, point_of = np.array(distinct), np.array([distinct.index(tuple(row)) for row in self.X])
        self.W, self.slot_of = np.bincount(point_of, self.w), 2 * point_of + ~self.y
        self.sides, self.penalty = np.tile([-1, 1], len(distinct)), np.diag([0, RIDGE, RIDGE])
        self.heaviest = np.array([self.w[self.slot_of == slot].max(initial=0) for slot in range(len(self.sides))])
        self.F = np.minimum(np.bincount(self.slot_of, self.w, len(self.sides)), FLIPS * self.heaviest)
        self.theta = np.zeros(3)
        for step in range(12):
            self.theta += error * (step == 11)
            self.p = expit(self.points @ self.theta)
            self.H = self.gram(self.W * self.p * (1 - self.p))
            gradient = self.X.T @ (self.w * (expit(self.X @ self.theta) - self.y)) + self.penalty @ self.theta
            self.theta -= np.linalg.solve(self.H, gradient) * (step < 11)
        self.nu = self.length(gradient)
        self.ends = rng.choice([2.25, 2.75], len(self.sides))
        spread = self.W * self.p * (1 - self.p) @ self.ends.reshape(-1, 2).max(axis=1) ** 2
        self.drift = math.sqrt(spread + self.top(self.ends)) + self.nu

    def gram(self, masses):
        return self.points.T * masses @ self.points + self.penalty

    def length(self, x):
        return math.sqrt(x @ np.linalg.solve(self.H, x))

    def top(self, gains):
        return np.sort(self.w * gains[self.slot_of]).clip(0)[-FLIPS:].sum()

    def cells(self, point, pull, prices):
        """The curvature and the far end of each."""
        W = self.W[point]
        for slot, side, p in (2 * point, -1, 1 - self.p[point]), (2 * point + 1, 1, self.p[point]):
            h, F, price = p * (1 - p), self.F[slot], prices[slot]
            for near, far in pairwise([*(cut for cut in CUTS if cut < self.ends[slot]), self.ends[slot]]):
                m_near, m_far = p * near + chord(near), p * far + chord(far)
                m_least = p * near + max(chord(far), chord(near) - max(0.5 - p, 0) * (far - near))
                slopes = h / max(m_near, m_far), min(h / m_least, 1 / max(4, near))
                M = max(-side * pull * (psi(move) - p) for move in (near, far)) - 1
                curvature = W * max(a * M for a in slopes)
                if price < far and F:
                    M += F * (far - price) / (W * near * h / m_near * far)
                    curvature = min(W * max(a * M for a in slopes), curvature + F * (far - price) / (near * far))
                yield curvature, far

    def square(self, x, pulls, prices, ceilings):
        """q, which is NaN if there is no bound, and the surplus."""
        curvatures, surplus = [], 0
        for point, pull in enumerate(pulls):
            cells, ceiling = list(self.cells(point, pull, prices)), ceilings.get(point, math.inf)
            curvatures.append(min(ceiling, max(cells)[0]))
            surplus += max(0, *((curvature - ceiling) * far**2 for curvature, far in cells))
        N = self.gram(-np.array(curvatures))
        return x @ np.linalg.solve(N, x) if np.linalg.eigvalsh(N).min() > 0 else math.nan, surplus

    def by_ellipsoid(self, x, price):
        prices = np.minimum(self.ends, price)
        square, _ = self.square(x, np.zeros(len(self.W)), prices, {})
        return math.sqrt((self.top(prices) + self.nu * self.drift) * square)

    def by_multipliers(self, x, rate, level, price, ceilings):
        pulls = self.points @ np.linalg.solve(self.H, x / rate)
        facing = self.sides * pulls.repeat(2)
        asked = level / (rate * np.where(self.heaviest, self.heaviest, 1)) - facing
        prices = np.minimum(self.ends, np.maximum(price.clip(0.25), asked))
        q, surplus = self.square(x / rate, pulls, prices, ceilings)
        T = self.top(facing + prices) + surplus + self.nu * (self.length(x / rate) + self.drift)
        return rate * 2 * T / (1 + math.sqrt(1 + 4 * T / q))

    def certificate(self, x, region, multipliers):
        draft, coefficients = Draft.read(Path(__file__).parent / "logistic"), list(map(str, self.theta))
        columns = {"u": self.X[:, 1], "v": self.X[:, 2], "weight": self.w, "label": np.where(self.y, "yes", "no")}
        draft.train = {name: list(map(str, cells)) for name, cells in columns.items()}
        draft.decisions.update(u=[str(x[1])], v=[str(x[2])])
        top = draft.top
        top["model"].update(features=[{"column": name, "levels": None} for name in "uv"], ridge=str(RIDGE))
        top["errors"][0].update(budget=str(FLIPS), count=FLIPS, where=[])
        top["decisions"][0].update(score=float(x @ self.theta), probability=float(expit(x @ self.theta)))
        ends = (self.ends * UNIT).astype(int).tolist()
        case = {"flipped": [], "coefficients": coefficients, "ends": ends, "regions": [region]}
        cover = {"budget": FLIPS, "extreme": [], "cases": [case]}
        top["evidence"]["logistic"].update(coefficients=coefficients, covers=[cover])
        top["proofs"][0]["safe"].update(flips=FLIPS, multipliers=[multipliers])
        top["tolerance"] = "0.1"
        return draft


@pytest.mark.parametrize("seed", range(12))
def test_the_checkers_bound_is_that_of_the_page(tmp_path, seed):
    rng = np.random.default_rng(seed)
    page, x = Page(rng, error=0.002 * (seed % 2)), np.array([1, *rng.normal(size=2).round(2)])
    side, level = rng.choice([-1, 1]), rng.choice([0, 1])
    ceilings, slots = {0: -9} if seed % 3 == 1 else {}, len(page.ends)
    price = np.array([0, *rng.choice([1.25, 1.75], slots - 1)])
    region = {
        "prices": (price * UNIT).astype(int).tolist(),
        "ceilings": [{"point": point, "ceiling": str(ceiling)} for point, ceiling in ceilings.items()],
        "ellipsoid": [2 * UNIT] * slots,
        "moves": [],
    }
    by_ellipsoid = seed % 3 == 0
    bound = page.by_ellipsoid(x, 2) if by_ellipsoid else page.by_multipliers(side * x, 0.6, level, price, ceilings)
    draft = page.certificate(x, region, None if by_ellipsoid else ["0.6", str(level)])
    draft.top["decisions"][0]["decision"] = "no" if side > 0 else "yes"
    assert math.isnan(bound) == (seed == 11)
    for margin in [1000] if math.isnan(bound) else [bound * (1 - 1e-7), bound * (1 + 1e-7)]:
        draft.top["question"]["threshold"] = str(x @ page.theta + side * margin)
        complaint = rejection(draft, tmp_path, require_all=True)
        assert complaint is None if margin > bound else "its bound does not show" in complaint
