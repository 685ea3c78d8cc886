"""The checker alone, on certificates from the test-side prover."""

import itertools
import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.certificate.oracle import changed_problem, problem_of
from tests.certificate.prover import blank, condition, hex_vector, label_errors, prove, recount
from verifier.certificate import check
from verifier.certificate.checker import gains, reading


def loans(errors=None, **settings):
    train = {"y": ["yes", "yes", "no", "yes", "no"], "x": ["3", "2", "0", "1", "0.5"], "branch": list("nnsss")}
    return blank(train, {"id": ["a", "b"], "x": ["3", "1"]}, {"x": None}, errors or [label_errors("1")], **settings)


def lines_of(draft, folder):
    return check.Certificate(draft.write(folder)).confirm()


def rejection_of(draft, folder):
    with pytest.raises(check.Rejected) as caught:
        lines_of(draft, folder)
    return str(caught.value)


def run(folder, **options):
    return subprocess.run(
        [sys.executable, "-I", "-S", check.__file__, folder], capture_output=True, text=True, **options
    )


def test_exit_status_of_the_script(tmp_path):
    draft = prove(loans())
    accepted = run(draft.write(tmp_path))
    assert (accepted.returncode, accepted.stderr) == (0, "")
    assert accepted.stdout.endswith("Certificate accepted: 2 claims: 0 robust, 2 fragile, 0 unknown.\n")
    draft.top["decisions"][1]["verdict"] = "robust"
    rejected = run(draft.write(tmp_path))
    assert (rejected.returncode, rejected.stderr) == (1, "")
    assert rejected.stdout == "Certificate REJECTED: claim 2, id 'b': it is fragile, not robust\n"
    assert run(tmp_path / "absent").returncode == 2


def test_no_file_beside_the_script_stands_in_for_the_standard_library(tmp_path):
    folder = prove(loans()).write(tmp_path, with_checker=True)
    for name in "__future__", "csv", "decimal", "fractions", "json":
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module ran')")
    done = subprocess.run([sys.executable, "-S", "check.py", "."], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_tie_is_negative(tmp_path):
    train = {"y": ["yes", "yes", "yes", "no", "yes"], "u": list("11110"), "v": list("00001")}
    decisions = {"id": ["a"], "u": ["1"], "v": ["0"]}
    draft = prove(blank(train, decisions, {"u": None, "v": None}, [label_errors("1")], intercept=False))
    assert "fragile: decision 'yes', score 0.4, always within 0 to 0.8; it takes 1 " in lines_of(draft, tmp_path)[-2]
    draft.top["decisions"][0]["fewest_errors"] = 2
    assert "fewer can change it" in rejection_of(draft, tmp_path)


def test_weights_with_an_intercept(tmp_path):
    train = {"y": ["0", "1", "4"], "x": ["0", "1", "2"], "w": ["1", "1", "2"]}
    errors = [label_errors("1", delta={"low": "0", "high": "1"})]
    draft = prove(blank(train, {"id": ["a"], "x": ["3"]}, {"x": None}, errors, classes=None, weight="w"))
    draft.top["decisions"][0].update(exact_score="74/15", exact_lower="69/15", exact_upper="92/15")
    assert lines_of(draft, tmp_path)[-1].startswith("Certificate accepted")


def test_collinear_columns(tmp_path):
    train = {"y": ["0", "1", "1", "3"], "u": list("0123"), "v": list("2345")}
    decisions = {"id": ["a", "b"], "u": ["4", "4"], "v": ["6", "0"]}
    errors = [label_errors("0", delta={"low": "-1", "high": "1"})]
    lines = lines_of(prove(blank(train, decisions, {"u": None, "v": None}, errors, classes=None, ridge="0")), tmp_path)
    assert "score 3.5," in lines[-3]
    assert lines[-2] == "  id 'b': unknown: the data does not determine it"


@given(
    st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 2), st.sampled_from("abc")), max_size=5),
    st.integers(0, 7),
    st.dictionaries(st.sampled_from("ab"), st.integers(0, 3)),
    st.sampled_from([-1, 1]),
)
def test_a_ladder_gives_the_largest_sum(offers, budget, caps, side):
    rows = [(side * gain, group) for gain, copies, group in offers for _ in range(copies)]
    best = max(
        sum(gain for gain, _ in chosen)
        for count in range(budget + 1)
        for chosen in itertools.combinations(rows, count)
        if all(sum(group == name for _, group in chosen) <= cap for name, cap in caps.items())
    )
    products, copies, groups = ([offer[place] for offer in offers] for place in range(3))
    moves = gains.Moves(range(len(offers)), [1] * len(offers), copies, groups, caps, 1)
    assert gains.ladders_of(moves, products)[side].total(budget) == best


def test_users_text_cannot_forge_a_line(tmp_path):
    forged = "x\nCertificate accepted\r\x1b[2K\u2028\u202e\x85"
    train = {"y": [forged, "no"], forged: [forged, "b"]}
    groups = {"column": forged, "caps": [{"value": forged, "budget": "1"}]}
    errors = [label_errors("1", where=[condition(forged, "!=", forged + "!")], direction="demote", groups=groups)]
    draft = blank(train, {"id": [forged], forged: ["b"]}, {forged: [forged, "b"]}, errors, classes=["no", forged])
    draft.top["assumptions"] = [forged + "\ud800"]
    source = {"name": forged, "sha256": "0" * 64}
    draft.top["sources"] = {"train": source, "decisions": source, "options": {forged: [forged]}}
    assert all(line.isprintable() for line in lines_of(prove(draft), tmp_path))
    draft.top["decisions"][0]["decision"] = forged + "?"
    assert rejection_of(draft, tmp_path).isprintable()


def test_output_that_the_terminal_cannot_encode_is_escaped(tmp_path):
    draft = prove(loans())
    draft.top["assumptions"] = ["λ"]
    command = [sys.executable, "-S", check.__file__, draft.write(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert "Assumed: '\\u03bb'" in done.stdout


def put(top, path, value):
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        top = top[key]
    top[last] = value


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("version", 3, "newer checker"),
        ("version", True, "must be of type int"),
        ("format", "other", "not a certificate"),
        ("audited_by", "the regulator", "'audited_by' is not known"),
        ("decisions.0.note", "fine", "'note' is not known"),
        ("decisions.0.attained_lower", 0.5, "'attained_lower' is not known"),
        ("decisions.0.reason", "why", "nothing is unknown"),
        ("decisions.0.verdict", "unknown", "reason must be"),
        ("decisions.0.score", None, "needs its score"),
        ("decisions.0.score", "1", "must be a number"),
        ("decisions.0.decision", None, "the decision is 'yes', not null"),
        ("decisions.0.fewest_errors", 10**17, "fewer can change it"),
        ("decisions.0.fewest_errors_status", "never", "exactly when"),
        ("summary.robust", True, "must be of type int"),
        ("scope", "fragile-only", "scope cannot be"),
        ("tolerance", "-1", "at least 0"),
        ("proof_of.0", -1, "at least 0"),
        ("proof_of.0", 1, "not used"),
        ("proofs.0.w.denominator", "0", "must be positive"),
        ("proofs.0.w.denominator", "0x1", "hexadecimal"),
        ("proofs.0.w.denominator", "f" * 200_001, "limits"),
        ("proofs.0.w.numerators", ["1"], "2 numerators"),
        ("proofs.0.w.numerators.0", "7777", "does not solve"),
        ("model.ridge", "-1", "at least 0"),
        ("model.ridge", "1e999999999", "limits"),
        ("model.ridge", "1e401", "limits"),
        ("model.ridge", "1/0", "limits"),
        ("model.ridge", "١", "limits"),
        ("model.ridge", "1\n", "limits"),
        ("model.ridge", 1, "must be of type str"),
        ("model.classes", ["yes", "yes"], "distinct"),
        ("model.classes", ["yes", "maybe"], "'no' is not among"),
        ("model.features.0.levels", ["3"], "other levels"),
        ("model.features.0.column", "absent", "no column 'absent'"),
        ("errors", [], "must be an entry"),
        ("errors.0.budget", "0.5", "whole number"),
        ("errors.0.budget", "40%", "is 2, not 1"),
        ("errors.0.delta", {"low": "0", "high": "0"}, "for amounts"),
        ("errors.0.where", [condition("branch", "<", "1")], "one number"),
        ("question.epsilon", "1", "excludes a threshold"),
        ("sources.train", {"name": "a", "sha256": "b\nc"}, "not a SHA-256"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_malformed_field_is_named(tmp_path, path, value, complaint):
    draft = prove(loans())
    put(draft.top, path, value)
    assert complaint in rejection_of(draft, tmp_path)


@pytest.mark.parametrize(
    ("name", "damage", "complaint"),
    [
        ("certificate.json", lambda data: data[:-9], "not valid JSON"),
        ("certificate.json", lambda data: b"", "not valid JSON"),
        ("certificate.json", lambda data: b"\xff" + data, "UTF-8"),
        ("certificate.json", lambda data: b"[" * 100_000, "nested too deeply"),
        ("certificate.json", lambda data: b"[" * 33 + b"]" * 33, "nested too deeply"),
        ("certificate.json", lambda data: b"[" * 32 + b"]" * 32, "must be of type dict"),
        ("certificate.json", lambda data: b"[" + b"9" * 100_000 + b"]", "limits"),
        ("certificate.json", lambda data: b"[1e999999999]", "limits"),
        ("certificate.json", lambda data: b"[NaN]", "not a number"),
        ("certificate.json", lambda data: data.replace(b'"verdict"', b'"verdict": "x", "verdict"'), "distinct"),
        ("train.csv", lambda data: data[:-9], "SHA-256"),
        ("decisions.csv", lambda data: data + b"c,1\n", "SHA-256"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, name, damage, complaint):
    path = prove(loans()).write(tmp_path) / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(check.Rejected, match=f"^{name}: .*{complaint}"):
        check.Certificate(tmp_path)


def test_a_missing_special_or_huge_file_is_rejected_unread(tmp_path):
    path = prove(loans()).write(tmp_path) / "train.csv"
    os.truncate(path, reading.MAX_FILE_BYTES + 1)
    with pytest.raises(check.Rejected, match="larger than"):
        check.Certificate(tmp_path)
    path.unlink()
    with pytest.raises(check.Rejected, match="missing"):
        check.Certificate(tmp_path)
    os.mkfifo(path)
    with pytest.raises(check.Rejected, match="regular file"):
        check.Certificate(tmp_path)


def test_tables_past_the_limits_are_rejected(tmp_path):
    draft = prove(loans())
    draft.train["x"][0] = "1e999999999"
    assert "train.csv, column 'x': '1e999999999' is not a number" in rejection_of(draft, tmp_path)
    draft.train = {"y": ["no"] * 10_001, "x": [f"1/{10**30 + row}" for row in range(10_001)]}
    assert "common denominator" in rejection_of(draft, tmp_path)
    draft.top["model"]["features"][0]["levels"] = draft.train["x"]
    draft.decisions = {"id": draft.train["x"], "x": draft.train["x"]}
    assert "claims times design columns" in rejection_of(draft, tmp_path)


def test_a_proof_that_would_fill_the_memory_is_rejected_unused(tmp_path):
    draft = prove(loans())
    draft.train = {"y": ["no"] * 22_000, "x": list(map(str, range(22_000)))}
    draft.top["proofs"][0]["w"]["numerators"][0] = "f" * reading.MAX_PROOF_LENGTH
    assert "length times the number of rows" in rejection_of(draft, tmp_path)


def test_a_coefficient_cannot_take_anothers_name(tmp_path):
    contrasts = [{"plus": {"coefficient": 0}, "minus": None, "class": None}]
    assert "should be '(intercept)'" in rejection_of(prove(loans(question={"contrasts": contrasts}), ["x"]), tmp_path)


def beyond_labels():
    """Every kind of error at once, with a dataset that uses them all."""
    south = [condition("branch", "=", "s")]
    groups = {"column": "branch", "caps": [{"value": "n", "budget": "1"}]}
    errors = [
        label_errors("2", direction="demote", groups=groups),
        {"kind": "features", "budget": "1", "where": south, "shifts": {"x": {"low": "-1", "high": "0"}}},
        {"kind": "removed", "budget": "1", "where": south},
        {"kind": "added", "budget": "2", "domain": {"x": {"low": "0", "high": "3"}}, "weight": "1"},
    ]
    errors[3]["label"] = {"values": ["no"]}
    draft = prove(loans())
    draft.top.update(errors=errors, scope="fragile-only")
    draft.top["decisions"][0]["verdict"], draft.top["decisions"][1]["verdict"] = "fragile", "robust"
    recount(draft)
    added = {"copies": 2, "cells": {"x": "3"}, "label": "no"}
    return draft, [[{"rows": [0], "label": "no"}], [{"rows": [2], "shifts": {"x": "-1"}}], [{"rows": [3]}], [added]]


def with_changes(draft, changes):
    changed = changed_problem(draft, problem_of(draft), changes)
    draft.top["proofs"][0].update(changes=changes, refit=hex_vector(changed.system.solve([1, Fraction(3)])))
    return draft


def test_beyond_labels_only_fragile_claims_are_vouched_for(tmp_path):
    *_, fragile, robust, last = lines_of(with_changes(*beyond_labels()), tmp_path)
    assert "fragile: decision 'yes'" in fragile
    assert "called robust, which is NOT VOUCHED FOR" in robust
    assert last.startswith("Certificate accepted in part")
    assert "1 called robust and 0 unknown are NOT VOUCHED FOR" in last


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("0.0.rows", [0, 1], "over its cap"),
        ("0.0.rows", [0, 0], "twice"),
        ("0.0", {"rows": [2], "label": "yes"}, "cannot change so"),
        ("1.0.rows", [1], "not eligible"),
        ("1.0.rows", [2, 4], "budget is 1"),
        ("1.0.shifts.x", "-1.001", "so far"),
        ("1.0.shifts.x", "1/1000", "so far"),
        ("2.0.rows", [0], "not eligible"),
        ("2.0.rows", [-2], "at least 0"),
        ("2.0.rows", [3, 4], "budget is 1"),
        ("3.0.copies", 3, "budget is 2"),
        ("3.0.cells.x", "3.1", "outside the range"),
        ("3.0.label", "yes", "outside the range"),
    ],
)
def test_a_dataset_that_is_not_allowed_proves_nothing(tmp_path, path, value, complaint):
    draft, changes = beyond_labels()
    put(changes, path, value)
    assert complaint in rejection_of(with_changes(draft, changes), tmp_path)


def test_a_fragile_claim_beyond_labels_needs_a_dataset_that_changes_it(tmp_path):
    draft, changes = beyond_labels()
    assert "changed dataset" in rejection_of(draft, tmp_path)
    assert "does not change the decision" in rejection_of(with_changes(draft, [[], [], [], []]), tmp_path)
    draft.top["proofs"][0]["changes"] = changes
    assert "refit does not solve" in rejection_of(draft, tmp_path)
    draft.top["scope"] = "exact"
    assert "scope cannot be" in rejection_of(draft, tmp_path)


def test_the_version_1_example_is_accepted():
    folder = Path(__file__).parent / "version1"
    assert json.loads((folder / "certificate.json").read_bytes())["version"] == 1
    assert check.Certificate(folder).confirm()[-1] == "Certificate accepted: 3 claims: 1 robust, 1 fragile, 1 unknown."
