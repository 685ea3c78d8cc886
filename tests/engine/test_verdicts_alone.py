"""The method `verdicts` against fractions: the same verdicts, and summaries that bound the true movement."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifier
from verifier.api.result import answer_of
from verifier.cli import app
from verifier.core.arithmetic.ball import Ball
from verifier.core.ridge.labels.sketch import Ceiling, Shifts
from verifier.core.ridge.labels.verdicts_alone import FloatVerdicts

ROWS = 500


def job(seed):
    """Heavy tails, repeated rows, weights, nearly collinear columns and each kind of scope, by turns."""
    random = np.random.default_rng(seed)
    X = random.standard_t(3, size=(ROWS + 25, 3)).round(seed % 3)
    if seed % 4 == 3:
        X = (X[:, :1] + 1e-3 * X + 20).round(7)
    signal = (X - X.mean(axis=0))[:ROWS, 0] + random.normal(size=ROWS)
    groups = {"groups": random.integers(2, size=ROWS), "group_budgets": {0: 1, 1: 9}}
    scope = [{}, {"where": random.random(ROWS) < 0.3}, groups, {"direction": "promote"}, {}][seed % 5]
    weights = random.integers(0, 4, ROWS) if seed % 3 == 0 else None
    if seed % 2:
        model = verifier.fit(X[:ROWS], signal > 0, sample_weight=weights, ridge=1e-6)
        return model, X[ROWS:], verifier.LabelErrors(25, **scope), {}
    model = verifier.fit(X[:ROWS], signal.round(2), sample_weight=weights, task="regression")
    rule = {"epsilon": 0.15} if seed % 4 else {"threshold": 0.2}
    return model, X[ROWS:], verifier.LabelErrors(25, delta=(-0.4, 1.5), **scope), rule


@pytest.mark.parametrize("seed", range(15))
def test_the_verdicts_are_those_of_fractions(seed):
    model, decisions, errors, rule = job(seed)
    exact = model.certify(decisions, errors, arithmetic="rational", **rule)
    result = model.certify(decisions, errors, method="verdicts", **rule)
    wanted, found = exact.to_frame(), result.to_frame()
    pd.testing.assert_frame_equal(found[["decision", "verdict"]], wanted[["decision", "verdict"]])
    assert (found.lower <= wanted.lower).all()
    assert (found.upper >= wanted.upper).all()
    fewest = wanted.fewest_errors.fillna(10**9)
    assert fewest.between(found.fewest_errors_lower.fillna(10**9), found.fewest_errors_upper.fillna(10**9)).all()
    for place in np.flatnonzero(wanted.verdict == "fragile")[:1]:
        assert len(result.witness(place)) == fewest[place]


def summaries_and_truth(model, decisions, errors, rule):
    answer = answer_of(model.certify(decisions, errors, arithmetic="rational", **rule))
    solver, queries, (score, lower, upper) = answer.solver, answer.question.queries, answer.bounds.exact.T
    greedy, vectors = solver.float_greedy, Ball.rounded(solver.fit.on_basis(queries).values)
    solutions = greedy.scores.of(queries)[0]
    error, enclosure = greedy.sum_error(solutions), solver.fit.enclosure
    ceiling = Ceiling(solver.moves, enclosure).upper(vectors, solutions, error)[:, None]
    floor = Shifts(solver.moves, enclosure).lower(solutions, error)
    return floor, np.column_stack([score - lower, upper - score]), ceiling


@pytest.mark.parametrize("seed", range(15))
def test_the_summaries_hold_the_true_movement_between_them(seed):
    floor, truth, ceiling = summaries_and_truth(*job(seed))
    assert (floor <= truth).all()
    assert (truth <= ceiling).all()


def test_the_ceiling_is_all_but_reached_where_a_few_gains_are_equal_and_the_rest_small():
    X = np.concatenate([np.full(5, 3.0), 1 + np.arange(995) * 1e-7])[:, None]
    model = verifier.fit(X, np.zeros(len(X)), intercept=False, task="regression")
    errors = verifier.LabelErrors(5, delta=(-1, 0.5))
    floor, truth, ceiling = summaries_and_truth(model, X[:1], errors, {"epsilon": 1})
    assert (truth <= ceiling).all()
    assert (ceiling < 1.01 * floor.max()).all()


def test_most_decisions_take_no_pass_over_the_rows(monkeypatch):
    random, passed, by_a_pass = np.random.default_rng(0), [], FloatVerdicts._by_a_pass
    X = random.normal(size=(3300, 4))
    monkeypatch.setattr(FloatVerdicts, "_by_a_pass", lambda *given: passed.append(len(given[1])) or by_a_pass(*given))
    model, errors = verifier.fit(X[300:], X[300:, 0] > random.normal(size=3000)), verifier.LabelErrors("2%")
    result = model.certify(X[:300], errors, method="verdicts")
    assert result.verdicts == model.certify(X[:300], errors).verdicts
    assert sum(passed) < 60 < min(result.summary["robust"], result.summary["fragile"])


def test_both_sides_must_hold():
    X = np.random.default_rng(0).normal(size=(ROWS, 6))
    model, errors = verifier.fit(X, X[:, 0], task="regression"), verifier.LabelErrors(5, delta=1, direction="promote")
    exact = model.certify(X[:40], errors, epsilon=0.07)
    found = model.certify(X[:40], errors, epsilon=0.07, method="verdicts").to_frame()
    assert found.verdict.tolist() == exact.verdicts
    assert (found.fewest_errors_lower <= exact.to_frame().fewest_errors).all()


def test_a_tie_is_settled_exactly():
    model = verifier.fit([[1.0], [2.0], [3.0]], [1.0, 3.0, 2.0], intercept=False, ridge=1, task="regression")
    errors = verifier.LabelErrors(2, delta=1)
    asked = [{"epsilon": 1}, {"epsilon": "0.9999999999999999999"}, {"threshold": 1.6}, {"threshold": 3.6}]
    found = [model.certify([[3.0]], errors, method="verdicts", **rule).verdicts[0] for rule in asked]
    assert found == ["robust", "fragile", "fragile", "robust"]


def test_what_needs_the_counts_is_refused(tmp_path):
    model, decisions, errors, _ = job(1)
    with pytest.raises(verifier.InputError, match="does not go with the method verdicts"):
        model.certify(decisions, errors, method="verdicts", arithmetic="rational")
    with pytest.raises(verifier.InputError, match="does not go with the method verdicts"):
        verifier.write_certificate(model.certify(decisions, errors, method="verdicts"), tmp_path / "proof")


@pytest.fixture
def certify(tmp_path):
    X = np.random.default_rng(0).normal(size=(ROWS, 2)).round(2)
    pd.DataFrame({"a": X[:, 0], "approved": X.sum(axis=1) > 0}).to_csv(train := tmp_path / "train.csv", index=False)
    pd.DataFrame({"a": [0.0, 3.0]}).to_csv(new := tmp_path / "new.csv", index=False)
    command = ["certify", train, new, "--label", "approved", "--budget", "10%", "--method", "verdicts"]
    return lambda *flags: CliRunner().invoke(app, list(map(str, [*command, *flags])))


def test_the_command_line_and_its_report(certify, tmp_path):
    done = certify("--report", tmp_path / "page.html", "--output", tmp_path / "out.csv")
    assert done.exit_code == 0, done.output
    assert pd.read_csv(tmp_path / "out.csv").verdict.tolist() == ["fragile", "robust"]
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "box" not in page.partition("<main")[2].partition("</main")[0].split()
    assert "no certificate for this kind of model" not in page
    assert "leave the method out" in page
    assert "the order is only a guess" in page


def test_the_text_claims_neither_an_attained_range_nor_a_true_order(certify):
    assert "the score stays between" in " ".join(certify("--only", "1").output.split())
    assert "the order is only a guess" in certify().output


def test_the_command_line_refuses_before_it_certifies(certify, tmp_path, monkeypatch):
    monkeypatch.setattr(FloatVerdicts, "__init__", lambda *_: pytest.fail("the work began"))
    for flags in (["--certificate", tmp_path / "proof"], ["--remedy", "best-case", "--prefer", "True"]):
        assert "does not go with the method verdicts" in certify(*flags).output
