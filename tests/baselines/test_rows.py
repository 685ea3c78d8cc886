"""The brute force for spurious and missing rows is right, and its check notices a wrong answer."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import verifier
from baselines.problem import TooLargeError, decisions, state
from baselines.row_check import RowsCase
from baselines.row_refits import Removals, datasets
from tests.baselines.test_crosscheck import FILES, counts, run  # noqa: F401
from tests.baselines.test_logistic import shifted
from verifier.api.result import Result, answer_of

LABELS, FIT = [1, 2, 3, 4, 10], {"task": "regression", "ridge": 0, "intercept": False}
MEAN = state([[1]] * 5, LABELS, budget=0, delta=0, **FIT)


@pytest.fixture(scope="module")
def case():
    """The mean is 4. It takes two errors to bring it down to 2.1."""
    stated = [verifier.SpuriousRows(2), verifier.MissingRows(2, label=(1, 3))]
    result = verifier.fit([[1]] * 5, LABELS, **FIT).certify([[1]], stated, threshold=2.1)
    return RowsCase(
        "a job", MEAN, ["1"], decisions(MEAN, [[1]], threshold=2.1), {"auto": [result]}, stated, {"x0": None}
    )


def test_every_dataset_of_a_mean(case):
    assert len(case.scores) == (1 + 5 + 10) * (1 + 3 + 6)
    for dataset, (score,) in case.scores.items():
        labels = [*np.delete(LABELS, dataset.removed).tolist(), *(row.label for row in dataset.added)]
        assert score == Fraction(sum(labels), len(labels))
    with pytest.raises(TooLargeError):
        datasets(MEAN, [Removals(10**6, tuple(range(10**6)))], 1)


@pytest.mark.parametrize(
    ("corrupt", "words"),
    [
        (shifted("lower", 1e-6), "outside"),
        (shifted("upper", -1e-6), "outside"),
        (shifted("attained", np.array([0, 1e-9])), "the upper end"),
        (shifted("fewest_lower", 1), "it is said to take"),
        (shifted("fewest_upper", 1), "the witness is"),
        (lambda bounds: replace(bounds, fewest_lower=np.array([5]), fewest_upper=np.array([5])), "it is robust"),
        (lambda bounds: replace(bounds, decision=1 - bounds.decision), "the decision is"),
    ],
)
def test_a_wrong_answer_is_noticed(case, corrupt, words):
    answer = answer_of(case.results["auto"][0])
    assert case.judge("auto") == [("agree", None)]
    wrong = Result(replace(answer, bounds=corrupt(answer.bounds)))
    ((outcome, remark),) = replace(case, results={"auto": [wrong]}).judge("auto")
    assert outcome == "differ"
    assert words in remark


@pytest.mark.parametrize(
    "line",
    [
        "--random 1 --seed 2 --rows",
        f"{FILES} --label outcome --positive no --spurious-rows 2 --where 'income>1' --weight w --standardize",
        f"{FILES} --label outcome --positive no --errors missing.toml",
    ],
)
def test_the_command(run, line):  # noqa: F811
    Path("missing.toml").write_text('version = 1\n[[missing]]\nbudget = 1\nlabel = "yes"\n')
    result = run(line)
    assert result.exit_code == 0, result.output
    assert counts(result).keys() == {"engine, auto", "engine, interval"}
    assert counts(result)["engine, auto"][0] >= 3


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--random 1 --rows --joint", "go with none of"),
        ("--random 1 --spurious-rows 1", "makes its own data"),
        (f"{FILES} --label outcome --rows", "--rows is for --random"),
        (f"{FILES} --label outcome --errors noise.toml", "may have only"),
    ],
)
def test_refusals(run, line, words):  # noqa: F811
    Path("noise.toml").write_text("version = 1\n[[features]]\ndelta.income = 1\n")
    result = run(line)
    assert result.exit_code == 2
    assert words in result.stderr
