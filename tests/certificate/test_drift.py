"""Each term of the checker's bound under errors beyond labels, against its exact value in every corner dataset.

A whole bound has slack that hides the loss of a small term. So these use tables of one column, where the
Cauchy–Schwarz inequality is tight, and hold each term to the identity that it bounds.
"""

import itertools
import random
from bisect import bisect_left
from fractions import Fraction

import pytest

from baselines.linear import dot
from tests.certificate import prover
from tests.certificate.oracle import changed_problem, options_of, problem_of
from verifier.certificate import check
from verifier.certificate.checker import drift as bounds
from verifier.certificate.checker import near_refits
from verifier.certificate.checker.series import root_above

SEEDS = range(16)
MIXTURES = ["removed", "added", "features", "features features", "labels features", "labels removed", "removed added"]


def entry_of(rng, kind):
    light = [prover.condition("weight", "<=", "1", kind="number")]
    interval = rng.choice([{"low": "-1", "high": "0"}, {"low": "0", "high": "1/2"}, {"low": "-2", "high": "2"}])
    others = {
        "removed": {"where": light},
        "features": {"where": light, "shifts": {"u": interval}},
        "labels": {"where": light, "direction": "both", "delta": {"low": "-9", "high": "4"}, "groups": None},
        "added": {"weight": "2", "label": interval, "domain": {"u": {"low": rng.choice(["-3", "1"]), "high": "2"}}},
    }
    return {"kind": kind, "budget": "1", "count": 1, **others[kind]}


def instance(mixture, seed, folder, heavy=("20", "60", "500")):
    """The checker's view, the given problem, and each corner dataset's changes and problem."""
    rng = random.Random(f"{mixture} {seed}")
    train = {
        "u": [*rng.choices(["-2", "0", "0", "1", "3"], k=2), "1"],
        "y": rng.choices(["-8", "0", "0", "1", "5"], k=3),
        "weight": ["1", "1/2", rng.choice(heavy)],
    }
    errors = [entry_of(rng, kind) for kind in mixture.split()]
    draft = prover.blank(train, {"id": ["0"], "u": ["1"]}, {"u": None}, errors, scope="fragile-only")
    draft.top["model"].update(classes=None, weight="weight", ridge="1", intercept=False)
    problem = problem_of(draft)
    factor = int(2**20 / problem.normal_matrix[0][0] ** 0.5 * rng.choice([1, 1, 0.9]))
    draft.top.update(version=2, summary={}, decisions=[], proof_of=[], proofs=[])
    draft.top["evidence"] = {"inverse": {"pinned": [], "exponents": [-20], "factor": [[factor]], "bits": 1}}
    certificate = check.Certificate(draft.write(folder))
    certificate.prover.prepare(lambda: None)
    every = itertools.product(*(options_of(entry, draft, problem) for entry in draft.top["errors"]))
    return rng, certificate, problem, [(list(each), changed_problem(draft, problem, each)) for each in every]


def row_term(problem, changed, new, p):
    """What the changes in the given rows add to p·Ad, for one column: all of it but p·g and the added rows."""
    total = Fraction(0)
    for row, weight in enumerate(problem.weights):
        [old], [cell] = problem.design[row], changed.design[row]
        total += changed.weights[row] * cell * (changed.labels[row] - cell * new)
        total -= weight * old * (problem.labels[row] - old * new)
    return p * total


@pytest.mark.parametrize("mixture", MIXTURES)
def test_the_drift_the_terms_and_the_scores(tmp_path, mixture):
    confirmed = 0
    for seed in SEEDS:
        rng, certificate, problem, datasets = instance(mixture, seed, tmp_path)
        [[fitted]], [[matrix]] = problem.refit({}), problem.normal_matrix
        theta = fitted + rng.choice([0, 0, Fraction(1, 10), Fraction(-1, 2), -fitted])
        drift = bounds.Drift(certificate, certificate.prover.lengths, [theta])
        place = bisect_left(bounds.GRID, True, key=lambda place, drift=drift: drift.excess(bounds.on_grid(place)) < 1)
        if place == len(bounds.GRID):
            continue
        drift.confirm(bounds.on_grid(bounds.GRID[place]))
        confirmed += 1
        fits = [changed.refit({})[0][0] for _, changed in datasets]
        assert max(matrix * (new - theta) ** 2 for new in fits) <= drift.size**2, seed
        for (_, changed), new in zip(datasets, fits, strict=True):
            size = root_above(matrix * (new - theta) ** 2)
            energy = sum(term.energy(size) for term in drift.terms.values())
            assert row_term(problem, changed, new, new - theta) <= energy, seed
        for sign in -1, 1:
            highest = max(sign * new for new in fits)
            assert highest <= min(drift.highest([sign]), drift.roughly_highest([sign])), seed
            direction = bounds.Direction(drift.fit, [Fraction(sign)])
            most = max(row_term(problem, changed, new, sign) for (_, changed), new in zip(datasets, fits, strict=True))
            assert most <= sum(term.rise(direction) for term in drift.terms.values()), seed
    assert confirmed > len(SEEDS) / 2


@pytest.mark.parametrize("mixture", ["removed", "features", "labels added"])
def test_a_rounded_refit_encloses_the_exact_score(tmp_path, mixture):
    enclosed = 0
    for seed in SEEDS:
        _, certificate, _, datasets = instance(mixture, seed, tmp_path, heavy=["2", "20"])
        for changes, changed in datasets[1:]:
            try:
                refit = near_refits.NearRefit(certificate, certificate.prover.lengths, changes)
            except check.Rejected:
                continue
            [exact] = changed.refit({})
            for off in 0, Fraction(1, 7):
                score, doubt = refit.score([3], [exact[0] + off], certificate.prover.moments)
                assert abs(score - dot(exact, [3])) <= doubt <= 1000 * off, seed
            enclosed += 1
    assert enclosed >= 8
