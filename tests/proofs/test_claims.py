"""`python -m proofs`: every verdict, the numbers in its counterexamples, and that its checks can fail."""

from dataclasses import replace
from fractions import Fraction

import pytest

from baselines import brute_force, engine
from proofs import __main__ as command
from proofs import convexity, counterexamples, theorems
from proofs.claims import Claim, Paper, examine

CLAIMS = {f"{name}: {claim.place}": claim for name, paper in command.PAPERS.items() for claim in paper.claims}
HOLD = {"Section 3.3, z", "Equation 5", "Appendix B", "Equations 8 to 10", "Theorem 1, only if"}
NUMBERS = {
    "Section 2.1": "[h − 2.26, h + 1.26]",
    "Example 3.2, Δ": "only -1/3, 1/3, 1,",
    "Section 3.2": "from 1/2 to 0",
    "Section 4, ridge": "θ = -1, with penalised loss 6; θ = 1/3",
    "Section 4, λ": "2 flips are needed at λ = 1, and 1 at λ = 10",
    "Algorithm 2, line 6": "gives [1, 3], but the scores span [-1, 3]",
    "Algorithms 1 to 3": "gives [0, 2], but the scores span [0, 1]",
    "Algorithm 3, line 10": "gives [0, 1/5], but θ spans [0, 2/5]",
    "Example A.1": "(12/5, -9/5, 21/5)",
    "Equation 11, value": "give 1.2, and the formula gives 0.96 or 0",
    "Equation 13": "7/10, then 2/5, so ε = 3/10",
}


@pytest.mark.parametrize("claim", CLAIMS.values(), ids=CLAIMS)
def test_each_claim_has_its_verdict_and_each_correction_stands(claim):
    finding = examine(claim)
    assert finding.verdict == claim.expected == ("holds" if claim.place in HOLD else "fails")
    assert finding.counterexample_to_correction is None
    if claim.place in NUMBERS:
        assert NUMBERS[claim.place] in finding.counterexample


def test_no_claim_has_been_dropped():
    assert {claim.place for claim in CLAIMS.values()} >= HOLD | set(NUMBERS) | {"Theorem A.1", "Theorem 2, only if"}


@pytest.mark.parametrize(
    ("point", "inside"),
    [("3 6 3", False), ("4 5 2", True), ("7/2 11/2 7/2", False), ("3 4 3", True), ("7/2 9/2 5/2", False)],
)
def test_membership_in_example_a1(point, inside):
    assert convexity.is_model(list(map(Fraction, point.split()))) is inside


def test_the_printed_algorithm_is_right_where_its_errors_are_hidden():
    """A symmetric Δ and no ineligible row: so the transcription adds no error of its own."""
    for k in range(4):
        job = theorems.amounts([[1, -2], [1, 0], [1, 1], [1, 3]], [2, -1, 0, 1], [1, 4], budget=k, delta=[1, 2, 3, 1])
        assert theorems.printed_range(job) == theorems.true_range(job)
        assert theorems.printed_box(job) == brute_force.tightest_box(job.problem)


def test_the_tightest_box_is_not_a_tight_prediction():
    job = theorems.amounts([[1, 1], [1, 2]], [0, 0], [1, 1], budget=1, delta=1)
    (boxed,) = engine.solve(job, method="box")
    assert ((boxed.lower, boxed.upper), theorems.true_range(job)) == ((-3, 3), (-1, 1))


def test_an_engine_with_the_printed_error_is_caught(monkeypatch):
    solve = engine.solve
    monkeypatch.setattr(engine, "solve", lambda job: [replace(solve(job)[0], lower=theorems.printed_range(job)[0])])
    assert "the engine gives" in theorems.engine_differs(counterexamples.ONE_SIDED)


@pytest.mark.parametrize(
    ("refute", "confirm", "status"), [("x = 1", None, 0), (None, None, 1), ("x = 1", "x = 2", 1)], ids=str
)
def test_the_command_fails_on_a_surprise(refute, confirm, status, monkeypatch, capsys):
    claim = Claim("Line 1", "[bold]x is 0", lambda: refute, "x is 1", "Trying.", lambda: confirm)
    monkeypatch.setitem(command.PAPERS, "temporal", Paper("A paper", (claim,)))
    assert command.main(["--paper", "temporal"]) == status
    printed = capsys.readouterr().out
    assert "[bold]x is 0" in printed
    assert ("UNEXPECTED" in printed) == bool(status)


def test_the_command_opens_by_saying_whose_failures_it_lists(monkeypatch, capsys):
    claim = Claim("Line 1", "x is 0", lambda: "x = 1", "x is 1", "Trying.")
    monkeypatch.setitem(command.PAPERS, "temporal", Paper("A paper", (claim,)))
    command.main(["--paper", "temporal"])
    assert '"fails" means an error in a paper' in capsys.readouterr().out.splitlines()[0]
