"""Certificates written from Python, held against the checker and against brute force."""

import csv
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.certificate.oracle import Draft, falsehood
from verifier.certificate import check, folder

LOANS = pd.DataFrame({"income": [4, 3, 2.5, 1, 0.5, 0], "branch": ["north", "south"] * 3})
APPROVED = ["yes"] * 3 + ["no"] * 3


def loan_result(budget=1, **settings):
    return verifier.fit(LOANS, APPROVED).certify(LOANS.head(2), verifier.LabelErrors(budget), **settings)


def contents(path):
    return {item.name: item.read_bytes() for item in path.iterdir()}


def random_result(rng):
    """Any kind of question that the engine answers, on a few rows with many ties."""
    kind = rng.choice(["two", "two", "amounts", "amounts", "several"])
    size = rng.randint(3, 6 if kind == "two" else 4)
    numbers = rng.choice([[0, 1], [-2, 0, 0.1, 1, 3e5], [Fraction(-1, 3), Fraction(0), Fraction(2, 7)]])

    def column(values, count=size):
        return rng.choices(values, k=count)

    names = rng.sample(["label", "id", "weight", "group"], rng.randint(1, 2))
    X, new = (pd.DataFrame({name: column(numbers, count) for name in names}) for count in (size, 3))
    if rng.random() < 0.4:
        X["city"], new["city"] = column("uv"), column("uuvvw", 3)
    model = {"ridge": rng.choice([0, 0, 1, "1/3"]), "intercept": rng.random() < 0.7, "standardize": rng.random() < 0.3}
    errors, asked = {}, {"method": rng.choice(["exact", "exact", "box"])}
    if kind == "two":
        y, model["positive"] = ["a", "b", *column("ab", size - 2)], rng.choice("ab")
        asked["threshold"] = rng.choice([None, "1/3"])
    elif kind == "several":
        y = [*"qpr", *column("pqr", size - 3)]
    else:
        y, model["task"] = column(numbers), "regression"
        errors["delta"] = rng.choice([1, (0, "2/3"), (np.array(column([0, -0.5])), np.array(column([0, 2])))])
        asked[rng.choice(["threshold", "epsilon"])] = rng.choice([0, 0.5])
    if kind != "several":
        errors["direction"] = rng.choice(["both", "both", "promote", "demote"])
    if rng.random() < 0.3:
        model["sample_weight"] = [1, *column([0, 1, 2.5], size - 1)]
    if rng.random() < 0.3:
        errors["where"] = np.array(column([True, True, False]))
    if rng.random() < 0.3:
        errors |= {"groups": ["n", *column("nse", size - 1)], "group_budgets": {"n": rng.choice([0, 1, "50%"])}}
    arithmetic = rng.choice([{}, {}, {"arithmetic": "rational"}, {"arithmetic": "interval"}])
    arithmetic = {"arithmetic": "interval", "precision": 12} if rng.random() < 0.1 else arithmetic
    fitted = verifier.fit(X, y, **model)
    allowed = verifier.LabelErrors(rng.choice([0, 1, 1, 2, 9, " 34.0 %", ".5%", "ALL"]), **errors)
    subject = "decisions" if kind == "several" else rng.choice(["decisions"] * 4 + ["coefficients", "contrast", "gap"])
    if subject == "gap":
        return fitted.gap(new, [True, True, False], [*column([True, False], 2), True], allowed, **arithmetic)
    if subject == "contrast" and len(fitted.coefficient_names) > 1:
        return fitted.contrast(*rng.sample(fitted.coefficient_names, 2), allowed, **arithmetic)
    if subject == "coefficients":
        return fitted.coefficients(allowed, **arithmetic)
    return fitted.certify(new, allowed, **asked, **arithmetic)


def test_random_results_are_accepted_and_true(tmp_path):
    proofs, subjects = set(), set()
    for seed in range(50):
        result = random_result(random.Random(seed))
        verifier.write_certificate(result, tmp_path)
        lines = check.Certificate(tmp_path).confirm()
        assert "{robust} robust, {fragile} fragile, {unknown} unknown".format(**result.summary) in lines[-1], seed
        draft = Draft.read(tmp_path)
        assert falsehood(draft) is None, seed
        subjects.add(result.settings["subject"])
        proofs |= {name for proof in draft.top["proofs"] for name in proof}
    assert proofs == {"rounded", "w", "null", "unseen"}
    assert subjects == {"decisions", "coefficients", "contrast", "gap"}


def test_the_folder_checks_itself_with_no_packages(tmp_path):
    verifier.write_certificate(loan_result(), tmp_path, assumptions="The penalty was chosen beforehand.")
    assert set(contents(tmp_path)) == {"certificate.json", "train.csv", "decisions.csv", "check.py"}
    done = subprocess.run([sys.executable, "-I", "-S", "check.py", "."], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Assumed: 'The penalty was chosen beforehand.'" in done.stdout
    assert (tmp_path / "train.csv").read_text().startswith("income,branch,label\n4,north,yes\n3,south,yes\n2.5,")


def test_the_tolerance_is_tight_enough_to_catch_a_moved_score(tmp_path):
    verifier.write_certificate(loan_result(), tmp_path)
    draft = Draft.read(tmp_path)
    draft.top["decisions"][0]["score"] += 1e-9
    with pytest.raises(check.Rejected, match="claim 1, id '0': score"):
        check.Certificate(draft.write(tmp_path)).confirm()


def test_equal_decisions_share_an_exact_proof(tmp_path):
    model = verifier.fit(LOANS, APPROVED)
    result = model.certify(LOANS.iloc[[0, 1, 0, 0]], verifier.LabelErrors(1), arithmetic="rational")
    verifier.write_certificate(result, tmp_path)
    assert Draft.read(tmp_path).top["proof_of"] == [0, 1, 0, 0]


def test_no_decisions_and_no_features(tmp_path):
    model = verifier.fit(np.zeros((4, 0)), [1, 1, 1, 0])
    for count in 0, 2:
        verifier.write_certificate(model.certify(np.zeros((count, 0)), verifier.LabelErrors(1)), tmp_path)
        assert f"{count} claims: 0 robust, {count} fragile" in check.Certificate(tmp_path).confirm()[-1]


def test_exact_values_past_pythons_limit_on_digits(tmp_path):
    rng = random.Random(0)
    X = [[Fraction(rng.randrange(10**200), 10**200) for _ in range(14)] for _ in range(16)]
    result = verifier.fit(X, [0, 1] * 8).certify(X[:1], verifier.LabelErrors(1), arithmetic="rational")
    assert len(result.to_frame()["exact_score"][0].split("/")[1]) > 4300
    verifier.write_certificate(result, tmp_path)
    assert check.Certificate(tmp_path).confirm()[-1].startswith("Certificate accepted")


def test_users_text_survives_and_is_no_formula(tmp_path):
    texts = ["=1+1", "+a", "-a", "@SUM(A1)", "'a", "a,b", 'say "a"', "a;=1", "é", "a\0"]
    ids = ["\t=1", "\r=1", "a\nb", "a\rb", " =1", "''", "", "-1", "\u2028", "a\r\n"]
    X = pd.DataFrame({"=name": texts})
    result = verifier.fit(X, ["=yes", "-no"] * 5).certify(X, verifier.LabelErrors(1), ids=ids)
    verifier.write_certificate(result, tmp_path)
    certificate = check.Certificate(tmp_path)
    certificate.confirm()
    assert certificate.decisions.columns == {"=name": texts, "id": ids}
    for name in "train.csv", "decisions.csv":
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            cells = {cell for record in csv.reader(file) for cell in record}
        assert {cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))} <= {"-1"}


def test_a_second_run_gives_the_same_bytes_and_replaces_the_first(tmp_path):
    verifier.write_certificate(loan_result(2), tmp_path / "a")
    (tmp_path / "a").chmod(0o700)
    for name in "a", "new/b":
        verifier.write_certificate(loan_result(), tmp_path / name)
    assert contents(tmp_path / "a") == contents(tmp_path / "new/b")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o700
    assert sorted(item.name for item in tmp_path.iterdir()) == ["a", "new"]


@pytest.mark.parametrize("name", ["train.csv", "certificate.json", ".hidden"])
def test_a_folder_that_is_not_a_certificate_is_left_alone(tmp_path, name):
    (tmp_path / name).write_bytes(b"{}")
    with pytest.raises(verifier.InputError, match="not a certificate"):
        verifier.write_certificate(loan_result(), tmp_path)
    with pytest.raises(verifier.InputError, match="is a file"):
        verifier.write_certificate(loan_result(), tmp_path / name)
    with pytest.raises(verifier.InputError, match="cannot be written"):
        verifier.write_certificate(loan_result(), tmp_path / name / "inside")
    assert contents(tmp_path) == {name: b"{}"}


def test_notes_kept_beside_a_certificate_are_not_lost(tmp_path):
    verifier.write_certificate(loan_result(), tmp_path)
    (tmp_path / "notes.txt").write_text("signed")
    before = contents(tmp_path)
    with pytest.raises(verifier.InputError, match=r"holds 'notes\.txt'"):
        verifier.write_certificate(loan_result(2), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("failing", ["fsync", "last rename"])
def test_a_failure_leaves_the_earlier_certificate(tmp_path, monkeypatch, failing):
    verifier.write_certificate(loan_result(), tmp_path / "a")
    before, rename, renames = contents(tmp_path / "a"), Path.rename, []

    def fail(*_):
        raise OSError(28, "No space left on device")

    def fail_second(source, target):
        renames.append(source)
        return fail() if len(renames) == 2 else rename(source, target)

    monkeypatch.setattr(*((folder.os, "fsync", fail) if failing == "fsync" else (Path, "rename", fail_second)))
    with pytest.raises(verifier.InputError, match="No space left"):
        verifier.write_certificate(loan_result(2), tmp_path / "a")
    assert [item.name for item in tmp_path.iterdir()] == ["a"]
    assert contents(tmp_path / "a") == before


def test_what_has_no_certificate_is_refused(tmp_path):
    huge = verifier.fit([1, 2], [1e308, 1e308], task="regression")
    refused = {
        "Float arithmetic": loan_result(arithmetic="float"),
        "Give what certify": LOANS,
        "beyond 1.8e308": huge.certify([1], verifier.LabelErrors(2, delta=1e308), epsilon=1),
        "field limit": loan_result(ids=["a", "b" * 200_000]),
    }
    for complaint, result in refused.items():
        with pytest.raises(verifier.InputError, match=complaint):
            verifier.write_certificate(result, tmp_path / "a")
    assert not contents(tmp_path)
