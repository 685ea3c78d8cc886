"""The brute force for logistic regression is right, and its check notices a wrong answer."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from baselines.instances import Instance
from baselines.logistic_check import LogisticCase
from baselines.logistic_refits import Refits, flip_sets, logit
from baselines.problem import TooLargeError, state
from tests.baselines.test_crosscheck import FILES, counts, run  # noqa: F401
from verifier.api.result import Result, answer_of

X, Y = [[-2], [-1], [-0.5], [0.5], [1], [2.5], [3]], [0, 0, 1, 0, 1, 1, 1]


def test_a_fit_that_is_known_in_closed_form():
    refits = Refits(state([[0]] * 3 + [[1]] * 4, [0, 0, 1, 0, 1, 1, 1], budget=1, ridge=0))
    assert abs(sum(refits.coefficients()) - logit(Fraction(3, 4))) < 1e-60
    assert float(refits.coefficients(frozenset([0]))[0]) == pytest.approx(math.log(2), abs=1e-15)
    assert refits.coefficients(frozenset([2])) is None


def test_the_sets_of_flips_keep_to_the_error_model():
    problem = state(X, Y, budget=2, direction="promote", groups="aabbbbb", group_budgets={"a": 1})
    assert list(map(sorted, flip_sets(problem))) == [[], [0], [1], [3], [0, 3], [1, 3]]
    with pytest.raises(TooLargeError):
        next(flip_sets(state(X * 30, Y * 30, budget=3)))


def shifted(name, amount):
    return lambda bounds: replace(bounds, **{name: getattr(bounds, name) + amount})


@pytest.fixture(scope="module")
def case():
    return LogisticCase.of("a job", Instance(X, Y, [[0.3], [4]], {}, {"budget": 1}))


@pytest.mark.parametrize(
    ("corrupt", "words"),
    [
        (shifted("lower", 1e-9), "outside"),
        (shifted("upper", -1e-9), "outside"),
        (shifted("score", 1e-4), "the score is"),
        (shifted("attained", np.array([0, 1e-9])), "the upper end"),
        (shifted("fewest_lower", 1), "it is said to take"),
        (lambda bounds: replace(bounds, fewest_upper=np.ones(2, dtype=int)), "the witness is"),
        (lambda bounds: replace(bounds, decision=1 - bounds.decision), "the decision is"),
    ],
)
def test_a_wrong_answer_is_noticed(case, corrupt, words):
    decisions, coefficients = case.results["auto"]
    assert {outcome for outcome, _ in case.judge("auto")} == {"agree"}
    wrong = Result(replace(answer_of(decisions), bounds=corrupt(answer_of(decisions).bounds)))
    judged = replace(case, results={"auto": (wrong, coefficients)}).judge("auto")
    assert any(outcome == "differ" and words in remark for outcome, remark in judged)


@pytest.mark.parametrize(
    "line", ["--random 2 --seed 2000", f"{FILES} --label outcome --budget 1 --cutoff 30% --weight w --standardize"]
)
def test_the_command(run, line):  # noqa: F811
    result = run(f"{line} --model logistic")
    assert result.exit_code == 0, result.output
    assert counts(result).keys() == {"engine, auto", "engine, interval"}
    assert counts(result)["engine, auto"][0] >= 3
