"""The compiled Lean checker on certificates that the product writes."""

import random
import shlex

import pytest
from typer.testing import CliRunner

import verifier
from tests.certificate import test_commands, test_writer
from tests.certificate.oracle import Draft
from tests.lean.checkers import ACCEPTED, MISUSED, REJECTED, REQUIRED, UNSUPPORTED, agreed_status, python_status
from verifier.cli import app


def run(*words):
    done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def overstate(folder, forged):
    """A copy in which the first claim that has a count takes one more error."""
    draft = Draft.read(folder)
    next(claim for claim in draft.top["decisions"] if claim["fewest_errors"])["fewest_errors"] += 1
    return draft.write(forged)


def test_random_results(lean, tmp_path):
    for seed in range(200 if REQUIRED else 10):
        verifier.write_certificate(test_writer.random_result(random.Random(seed)), tmp_path)
        assert agreed_status(lean, tmp_path, f"seed {seed}") == ACCEPTED


@pytest.mark.parametrize(
    ("fit", "question", "rule", "status"),
    [
        ({}, "certify", {"epsilon": [0.25, 2, 0]}, ACCEPTED),
        ({}, "certify", {"threshold": [1, 2, 9]}, ACCEPTED),
        ({}, "certify", {"epsilon": "5%"}, UNSUPPORTED),
        ({}, "together", {"threshold": 3}, UNSUPPORTED),
        ({"log_label": True}, "certify", {"threshold": 3}, UNSUPPORTED),
        ({"model": "kernel-ridge"}, "certify", {"threshold": 3}, UNSUPPORTED),
        ({"model": "logistic", "task": "classification"}, "certify", {"cutoff": "80%"}, UNSUPPORTED),
    ],
)
def test_a_true_certificate_is_accepted_or_declined_and_never_rejected(lean, tmp_path, fit, question, rule, status):
    X, amounts = [[0], [1], [2], [3], [5]], "task" not in fit
    model = verifier.fit(X, [1, 3, 2, 5, 8] if amounts else [0, 1, 0, 1, 1], **{"task": "regression", **fit})
    errors = verifier.LabelErrors(1, delta="20%" if amounts else None)
    verifier.write_certificate(getattr(model, question)(X[:3], errors, **rule), tmp_path)
    assert python_status(tmp_path)[0] == ACCEPTED
    assert agreed_status(lean, tmp_path) == status


@pytest.mark.skipif(not REQUIRED, reason="part of `make proofs`")
class TestFromFiles:
    def test_every_option(self, lean, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        test_commands.write_files()
        for command, _ in test_commands.COMMANDS:
            run(*shlex.split(command), "--certificate", "out")
            assert agreed_status(lean, tmp_path / "out", command) == ACCEPTED

    def test_the_demo(self, lean, tmp_path):
        run("demo", "--out", tmp_path)
        assert agreed_status(lean, tmp_path / "certificate") == ACCEPTED
        assert agreed_status(lean, overstate(tmp_path / "certificate", tmp_path / "forged")) == REJECTED

    def test_a_wisconsin_decision(self, lean, tmp_path, real_data):
        files = [real_data / "income" / f"wisconsin_{part}.csv.gz" for part in ("train", "test")]
        options = "--label over_50k --drop person --ridge 4.4 --budget 1% --only 1"
        run("certify", *files, *options.split(), "--certificate", tmp_path / "out")
        assert agreed_status(lean, tmp_path / "out") == ACCEPTED


def test_a_folder_that_is_missing_or_damaged(lean, tmp_path):
    assert lean().returncode == MISUSED
    assert agreed_status(lean, tmp_path) == REJECTED
    verifier.write_certificate(test_writer.loan_result(), tmp_path)
    with (tmp_path / "train.csv").open("a") as file:
        file.write("1,north,no\n")
    assert agreed_status(lean, tmp_path) == REJECTED
