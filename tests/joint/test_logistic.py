"""`together` and `parity` for logistic regression, against a refit of every dataset by another solver."""

import itertools
import os

import numpy as np
import pytest
from scipy.special import expit

import verifier
from verifier import LabelErrors
from verifier.api.result import answer_of
from verifier.core.logistic.cover import Cover
from verifier.search.logistic.regions import RegionSearch

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"


class Job:
    """Heavy rows that cannot flip stand for a large table. In every other job, one that can is an outlier."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        self.X, self.new = random.normal(size=(40, 2)).round(2), random.normal(size=(40, 2)).round(2) * [0.15, 1]
        self.X[0] *= 25 if seed % 2 else 1
        self.y = (self.X[:, 0] + random.normal(size=40) > 0).astype(int)
        self.y[10:12], self.X[11] = [0, 1], self.X[10]
        self.X[13], self.y[13] = self.X[12], self.y[12]
        self.free, self.first, self.cap = np.arange(40) < 14, np.arange(40) % 2 == 0, 1 if seed % 3 == 0 else 3
        self.weights = np.where(self.free, 1, 4)
        self.errors = LabelErrors(3, where=self.free, groups=np.arange(40) < 7, group_budgets={True: self.cap})
        self.model = verifier.fit(self.X, self.y, model="logistic", sample_weight=self.weights)

    def decisions(self, sets):
        return self.scores(sets) > 0

    def scores(self, sets):
        """Newton's method with halved steps, for all the sets at once."""
        X, labels = np.column_stack([np.ones(40), self.X]), np.tile(self.y, (len(sets), 1))
        for line, rows in zip(labels, sets, strict=True):
            line[list(rows)] ^= 1
        theta, penalty = np.zeros((len(sets), 3)), np.diag([0.0, 1, 1])
        for step in [0.5] * 25 + [1] * 6:
            chances = expit(theta @ X.T)
            gradients = (self.weights * (chances - labels)) @ X + theta @ penalty
            hessians = (X.T * (self.weights * chances * (1 - chances))[:, None]) @ X + penalty
            theta -= step * np.linalg.solve(hessians, gradients[..., None])[..., 0]
        assert np.abs(gradients).max() < 1e-9
        return theta @ np.column_stack([np.ones(40), self.new]).T

    def allowed_sets(self):
        sets = (rows for size in range(4) for rows in itertools.combinations(range(14), size))
        return [rows for rows in sets if sum(row < 7 for row in rows) <= self.cap]

    def differences(self, decided):
        return decided[:, self.first].mean(axis=1) - decided[:, ~self.first].mean(axis=1)


@pytest.mark.parametrize("enumerates", [True, False])
@pytest.mark.parametrize("seed", range(60 if THOROUGH else 2))
def test_the_truth_lies_between_the_attained_and_the_proved(request, seed, enumerates):
    if not enumerates:
        request.getfixturevalue("no_enumeration")
    job = Job(seed)
    decided, options = job.decisions(job.allowed_sets()), {"arithmetic": "auto" if enumerates else "interval"}
    most, differences = (decided != decided[0]).sum(axis=1).max(), job.differences(decided)

    together = job.model.together(job.new, job.errors, **options)
    assert (job.decisions([together.witness()["row"]])[0] != decided[0]).tolist() == together.changed.tolist()
    assert together.attained <= most <= together.upper
    parity = job.model.parity(job.new, job.first, ~job.first, job.errors, **options)
    reached = job.differences(job.decisions([parity.witness(end, "difference")["row"] for end in ("lower", "upper")]))
    assert reached.tolist() == pytest.approx([parity.difference_attained_lower, parity.difference_attained_upper])
    assert parity.difference_lower - 1e-12 <= differences.min() <= differences.max() <= parity.difference_upper + 1e-12
    if enumerates:
        assert (together.attained, parity.lower, parity.upper) == (
            together.upper,
            parity.attained_lower,
            parity.attained_upper,
        )
    elif seed == 0:
        assert 0.8 * most <= together.attained
        assert together.upper < 40 - together.singly.summary["robust"]


@pytest.mark.parametrize("split", [(), (0, 12)])
def test_each_datasets_movements_are_within_the_gains_of_its_case(monkeypatch, split):
    """Rows 12 and 13 are equal, so splitting on one leaves half of a merged move."""
    establish = RegionSearch.establish
    monkeypatch.setattr(
        RegionSearch,
        "establish",
        lambda self, given: establish(self, Cover(given.fit, given.points, given.allowed, split)),
    )
    monkeypatch.setattr(RegionSearch, "sharpen", lambda *given, **options: None)
    job = Job(0)
    answer = answer_of(job.model.certify(job.new, job.errors, arithmetic="interval"))
    response, places, sides = (
        answer.entry.respond(answer.solver, answer.question.queries),
        np.arange(40),
        np.arange(40) % 2,
    )
    cases = {frozenset(case.flipped): case for case in response.movements_upper(places, sides, np.ones(40), 3)}
    sets = job.allowed_sets()
    scores, slack = job.scores(sets), []
    assert len(cases) == 2 ** len(split)
    for rows, movements in zip(sets, (scores - scores[0]) * (2 * sides - 1), strict=True):
        case = cases[frozenset(rows) & frozenset(split)]
        free = case.region.case.flips.rows.tolist()  # one move for each, but 12 and 13 share the last
        moves = np.array([free.index(row if split else min(row, 12)) for row in rows if row not in split], dtype=int)
        assert case.choices.allows(moves)
        slack.append(case.constants + case.gains.lines[:, moves].sum(axis=1) - movements)
    assert 0 <= np.min(slack) <= np.max(slack) < np.inf
