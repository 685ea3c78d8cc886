"""False claims under errors beyond labels, each with the best proof that a forger could give it.

A claim is known to be false because the oracle has refitted a dataset that contradicts it. The forger moves the
threshold or the epsilon to that dataset's score, or a hair past it, and keeps every other field true.
"""

import itertools
import random
from bisect import bisect_left
from fractions import Fraction

import numpy as np
import pandas as pd

import verifier
from tests.certificate import prover
from tests.certificate.oracle import Draft, changed_problem, options_of, points_of, problem_of, question_of
from verifier.certificate import check
from verifier.certificate.checker.drift import GRID, Drift, on_grid

KINDS = ("removed", "added", "features", "mixed", "near")
HAIRS = [Fraction(1, 10**power) for power in (1, 3, 9, 15, 40)]
ROWS, LIGHT_ROWS, FORGERIES_OF_EACH = 7, 3, 10


def errors_of(rng, kind, amounts):
    """Only light rows can be wrong. The heavier the others are, the tighter the bound is."""
    light = np.arange(ROWS) < LIGHT_ROWS
    delta = rng.choice([0.5, (0, "2/3"), (-0.25, 0), (-np.arange(ROWS) / 8, np.arange(ROWS)[::-1] / 16)])
    budget = 1 if kind in ("mixed", "near") else rng.choice([1, 2, 3])
    columns = rng.choice([["u"], ["u"], ["u", "v"]])
    every = {
        "removed": verifier.SpuriousRows(budget, where=light),
        "features": verifier.FeatureErrors(dict.fromkeys(columns, delta), budget, where=light),
        "added": verifier.MissingRows(min(budget, 2), weight=rng.choice([1, "1/2"]), fixed={"v": 1}),
        "labels": verifier.LabelErrors(1, where=light, delta=delta if amounts else None),
    }
    if kind in every:
        return [every[kind]]
    return rng.sample(list(every.values()), 2 if kind == "mixed" else rng.choice([1, 2]))


def honest_draft(rng, kind, folder):
    amounts, heavy = rng.random() < 0.6, rng.choice([3, 30, 1000])
    numbers = [-2, -1, 0, 0.5, 1, 3]
    X = pd.DataFrame({name: [*rng.choices(numbers, k=LIGHT_ROWS), *rng.sample(numbers, 4)] for name in "uv"})
    if rng.random() < 0.3:
        X["city"] = [*rng.choices("pq", k=LIGHT_ROWS), *"pqqp"]
    if rng.random() < 0.3:
        X.iloc[1] = X.iloc[0]
    model = verifier.fit(
        X,
        rng.choices([-1, 0, 0.5, 2], k=ROWS) if amounts else [*rng.choices("ab", k=ROWS - 2), "a", "b"],
        task="regression" if amounts else "classification",
        ridge=rng.choice([0, 1, "1/3"]),
        intercept=rng.random() < 0.7,
        standardize=rng.random() < 0.3,
        sample_weight=[*rng.choices([1, 1, 0.25], k=LIGHT_ROWS), *[heavy] * (ROWS - LIGHT_ROWS)],
    )
    new = X.iloc[[rng.randrange(ROWS)]].assign(u=rng.choice(numbers))
    errors = errors_of(rng, kind, amounts)
    if all(isinstance(each, verifier.LabelErrors) for each in errors):
        return None
    result = model.certify(new, errors, arithmetic="interval", **({"threshold": -1000} if amounts else {}))
    verifier.write_certificate(result, folder)
    draft = Draft.read(folder)
    draft.top["evidence"].pop("movement", None)
    return draft if "inverse" in draft.top["evidence"] and draft.top["decisions"][0]["score"] is not None else None


class Forger:
    def __init__(self, rng, draft, folder):
        self.rng, self.draft, self.problem = rng, draft, problem_of(draft)
        [self.x] = points_of(draft, self.problem)
        self.before = self.problem.scores(self.x, {})
        self.datasets = []
        for changes in itertools.product(*(options_of(entry, draft, self.problem) for entry in draft.top["errors"])):
            changed = changed_problem(draft, self.problem, changes)
            if changed.determines(self.x):
                self.datasets.append((changed.scores(self.x, {})[0], list(changes), changed))
        self.certificate = check.Certificate(draft.write(folder))
        self.certificate.prover.prepare(lambda: None)

    def extreme(self, side):
        return max(self.datasets, key=lambda each: side * each[0])

    def claiming(self, verdict, level, proof, by_epsilon):
        draft = self.draft.copy()
        draft.top["question"].update(threshold=None, epsilon=None)
        draft.top["question"]["epsilon" if by_epsilon else "threshold"] = str(level)
        decision = question_of(draft, self.x).decision(self.problem, self.before)
        draft.top["decisions"][0].update(verdict=verdict, decision=decision, reason=None)
        of_score = self.rng.choice([{"rounded": True}, prover.proof_for(self.problem, self.x)])
        prover.set_proofs(draft, [{**of_score, **proof}])
        prover.recount(draft)
        return draft

    def by_epsilon(self):
        return not self.problem.classes and self.rng.random() < 0.3

    def movement(self):
        """With a θ̃ that may be far from the fit, and the least drift that passes. None if none does."""
        off = self.rng.choice([0, 0, Fraction(1, 10**6), Fraction(1, 100)])
        theta = [entry + off * self.rng.randint(-9, 9) for entry in self.problem.refit({})[0]]
        try:
            drift = Drift(self.certificate, self.certificate.prover.lengths, theta)
        except check.Rejected:
            return None
        place = bisect_left(GRID, True, key=lambda place: drift.excess(on_grid(place)) < 1)
        return {"fit": prover.hex_vector(theta), "drift": str(on_grid(GRID[place]))} if place < len(GRID) else None

    def robust(self, movement):
        """(a false claim, the same proof of a claim that is far from false)."""
        side, by_epsilon = self.rng.choice([-1, 1]), self.by_epsilon()
        score, _, _ = self.extreme(side)
        moved = abs(score - self.before[0])
        hair = self.rng.choice(HAIRS if by_epsilon or side > 0 else [0, *HAIRS])
        false, true = (
            self.claiming("robust", far if by_epsilon else self.before[0] + side * far, {"bounded": True}, by_epsilon)
            for far in (moved * (1 - hair), 10**9)
        )
        true.top["evidence"]["movement"] = movement
        shrunk = Fraction(movement["drift"]) * self.rng.choice([1, 1, 1, Fraction(98, 100), Fraction(1, 1000)])
        false.top["evidence"]["movement"] = {**movement, "drift": str(shrunk)}
        if moved < 1e-9:
            return None
        assert question_of(false, self.x).is_changed(self.problem, self.before, (score,))
        return false, true

    def fragile(self):
        """The same for a rounded refit. The dataset is the oracle's most extreme, and just fails to change it."""
        by_epsilon = self.by_epsilon()
        side = self.rng.choice([-1, 1])
        score, changes, changed = self.extreme(side)
        moved, theta = abs(score - self.before[0]), list(changed.refit({})[0])
        if moved < 1e-9 or self.certificate.prover.lengths.inverse.pinned:
            return None
        hair = self.rng.choice([0, *HAIRS] if by_epsilon or side > 0 else HAIRS)
        # Along A′⁻¹x, coefficients gain the most score for the least misfit.
        way = changed.system.solve(self.x)
        step = side * (hair or HAIRS[-1]) * moved * self.rng.choice([0, Fraction(1001, 1000), 2, 100])
        step /= sum(map(Fraction.__mul__, way, self.x))
        forged = [entry + step * more for entry, more in zip(theta, way, strict=True)]
        false, true = (
            self.claiming(
                "fragile",
                far if by_epsilon else self.before[0] + side * far,
                {"changes": changes, "near": prover.hex_vector(near)},
                by_epsilon,
            )
            for far, near in ((moved * (1 + hair), forged), (moved / 2, theta))
        )
        assert not question_of(false, self.x).is_changed(self.problem, self.before, (score,))
        return false, true


def forgers(kind, folder):
    for seed in itertools.count():
        rng = random.Random(f"{kind} {seed}")
        if (draft := honest_draft(rng, kind, folder)) is not None:
            yield seed, Forger(rng, draft, folder)


def forgeries(kind, folder, errors=None):
    """Without end: a name, a false certificate, and a true one with the same kind of proof.

    `errors` names another kind, whose errors are to be allowed.
    """
    for seed, forger in forgers(errors or kind, folder):
        movements = [] if kind == "near" else list(filter(None, (forger.movement() for _ in range(2))))
        for place in range(FORGERIES_OF_EACH if movements or kind == "near" else 0):
            if pair := forger.fragile() if kind == "near" else forger.robust(forger.rng.choice(movements)):
                yield f"{kind}, seed {seed}, forgery {place}", *pair
