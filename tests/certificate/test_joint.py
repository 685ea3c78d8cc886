"""Certificates of `together` and `parity`. HYPOTHESIS_PROFILE=thorough tries more cases: 1,000 forgeries of each."""

import itertools
import json
import os
import random
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from baselines.joint_crosscheck import random_case
from tests.certificate.joint_forgeries import FORGERIES, Honest, tamper
from tests.cli.commands import document, refusal, run
from tests.joint.test_commands import NEW, PARITY, TOGETHER, TRAIN
from tests.joint.test_enumeration import larger_case
from verifier.certificate.check import Certificate, Rejected
from verifier.certificate.checker import joint_bounds
from verifier.core.joint.refits import Refits

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"


def bounded(make, seed):
    """With the bound and the search that a large instance gets."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Refits, "levels", lambda self, choices: [None])
        return make(seed)


def questions(case):
    return ["together", "parity"][: 1 + (case.parity is not None)]


def stated(folder):
    return json.loads((Path(folder) / "certificate.json").read_text(encoding="utf-8"))


def checked(found, folder, **options):
    verifier.write_certificate(found, folder, **options)
    return "\n".join(Certificate(folder).confirm(require_all=True))


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    small, larger = (range(60), range(12)) if THOROUGH else (range(6), (0, 1))
    cases = [make(seed) for make, seeds in ((random_case, small), (larger_case, larger[:4:2])) for seed in seeds]
    cases += [bounded(make, seed) for make, seeds in ((random_case, small), (larger_case, larger)) for seed in seeds]
    return [
        Honest(case, question, tmp_path_factory.mktemp("joint"))
        for case in cases
        if case and case.job.problem.classes and case.together.summary["fragile"]
        for question in questions(case)
    ]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAIN.to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)


@pytest.mark.parametrize("enumerates", [True, False])
def test_the_engines_figures_are_vouched_for(tmp_path, enumerates):
    seen = Counter()
    for seed in range(300 if THOROUGH else 14):
        if (case := random_case(seed) if enumerates else bounded(random_case, seed)) is None:
            continue
        for question in questions(case):
            found = getattr(case, question)
            verifier.write_certificate(found, tmp_path, anonymous=seed % 2 == 0)
            assert Certificate(tmp_path).confirm()[-1].startswith("Certificate accepted"), case.name
            joint = stated(tmp_path)["joint"]
            engines = joint["claims"] | joint["unproved"]
            assert float(engines["upper"] if engines["upper"] == "inf" else Fraction(engines["upper"])) == found.upper
            assert not (joint["unproved"] and case.job.problem.classes), case.name
            seen[question, bool(case.job.problem.classes), bool(joint["unproved"])] += 1
    print(seen)
    assert all(seen[question, classes, False] for question in FORGERIES for classes in (True, False))


@pytest.mark.parametrize("question", FORGERIES)
def test_every_false_claim_is_rejected(honest, question):
    seen, asked = Counter(), [each for each in honest if each.question == question]
    for seed in itertools.count():
        each = asked[seed % len(asked)]
        if kind := each.forged(seed):
            with pytest.raises(Rejected):
                Certificate(each.folder).confirm()
            seen[kind] += 1
        if seen.total() == (1000 if THOROUGH else 75):
            break
    print(seen)
    assert set(seen) == {kind.__name__ for kind in FORGERIES[question]}


def test_no_hints_prove_less_than_the_truth(honest):
    proved = 0
    for seed in range(1500 if THOROUGH else 80):
        each = honest[seed % len(honest)]
        top = deepcopy(each.top)
        tamper(top["evidence"]["joint"], each.job.problem.budget, random.Random(seed))
        each.write(top)
        reached = {}
        with suppress(Rejected):
            certificate = Certificate(each.folder)
            try:
                certificate.confirm()
            finally:
                reached = certificate.prover.reached
        proved += bool(reached)
        if reached and each.truth is None:
            assert reached["upper"] >= each.most
        elif reached:
            for start, (lowest, highest) in ("", each.truth.ratios), ("difference_", each.truth.differences):
                assert reached[f"{start}lower"] <= lowest <= highest <= reached[f"{start}upper"]
            assert reached["fewest_errors_lower"] <= (each.truth.fewest_errors or np.inf)
    assert proved >= 50


def test_amounts_that_stop_part_of_the_way_stay_within_what_is_proved(tmp_path):
    """The engine's exact figure is attained, so the checker's bound may never be below it."""
    cases = [case for case in map(random_case, range(200 if THOROUGH else 12)) if case and not case.job.problem.classes]
    for case in cases:
        verifier.write_certificate(case.together, tmp_path)
        (certificate := Certificate(tmp_path)).confirm()
        assert certificate.prover.reached["upper"] >= case.together.attained
    assert any(case.together.attained for case in cases)


def test_a_refit_that_lands_on_the_threshold_gets_an_exact_proof(tmp_path):
    """One flip of eight labels takes the mean from 1/2 to 1/4, which is a tie, while two are allowed."""
    model = verifier.fit(np.ones((8, 1)), [1] * 6 + [0] * 2, ridge=0, intercept=False)
    found = model.together([[1], [2]], verifier.LabelErrors(2), threshold=[0, 0.5])
    assert "changes 2 of 2 decisions, and none more than 2" in checked(found, tmp_path)
    assert all("w" in proof for proof in stated(tmp_path)["proofs"])


def test_a_tighter_figure_than_the_checker_proves_is_marked(tmp_path, monkeypatch):
    monkeypatch.setattr(joint_bounds, "MAX_TRIES", 0)
    case = larger_case(1)
    for found in case.together, case.parity:
        verifier.write_certificate(found, tmp_path)
        last = Certificate(tmp_path).confirm()[-1]
        assert last.startswith("Certificate accepted in part")
        assert "NOT VOUCHED FOR" in last
        with pytest.raises(Rejected, match="--require-all"):
            Certificate(tmp_path).confirm(require_all=True)
    verifier.write_certificate(case.together, tmp_path)
    top = stated(tmp_path)
    assert top["joint"]["unproved"] == {"upper": case.together.upper}
    assert top["joint"]["claims"]["upper"] == case.together.summary["fragile"]
    top["joint"]["unproved"]["upper"] = case.together.attained - 1
    (tmp_path / "certificate.json").write_text(json.dumps(top), encoding="utf-8")
    with pytest.raises(Rejected, match="at least attained"):
        Certificate(tmp_path).confirm()


def test_a_false_result_leaves_no_folder(tmp_path):
    found = larger_case(1).together
    found.attained += 1
    with pytest.raises(verifier.InputError, match="attained is"):
        verifier.write_certificate(found, tmp_path / "proof")
    assert list(tmp_path.iterdir()) == []


def test_no_other_scope_carries_a_joint_claim(tmp_path):
    verifier.write_certificate(larger_case(1).together, tmp_path)
    top = stated(tmp_path) | {"scope": "exact"}
    del top["evidence"]["joint"]
    (tmp_path / "certificate.json").write_text(json.dumps(top), encoding="utf-8")
    with pytest.raises(Rejected, match="the field joint"):
        Certificate(tmp_path)


def test_cases_without_a_decision_may_go_either_way(tmp_path):
    model, errors = verifier.fit(TRAIN[["sex", "income"]], TRAIN["outcome"] == "approved"), verifier.LabelErrors(4)
    new = NEW[["sex", "income"]].assign(sex=["x", "x", *NEW["sex"][2:]])
    first = np.arange(len(new)) % 2 == 0
    assert "1 and 1 of them have no decision" in checked(model.parity(new, first, ~first, errors), tmp_path)
    assert " 2 of them have no decision" in checked(model.together(new, errors, becomes=True), tmp_path)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "command",
    [
        f"{TOGETHER} --drop sex --group sex=f --becomes approved",
        f"{PARITY.replace('--budget 2', '--budget 6')} --drop sex --against income>0 --favourable denied --anonymous",
    ],
)
def test_a_command_writes_its_figures_and_its_groups_are_compared_with_the_file(command):
    summary = document(f"{command} --certificate proof")["summary"]
    name = "upper" if command.startswith("together") else "difference_upper"
    assert float(Fraction(stated("proof")["joint"]["claims"][name])) == summary[name]
    assert "where 'sex' = text ['f']" in run("check proof --require-all --train train.csv --decisions new.csv").stdout
    alone = subprocess.run(
        [sys.executable, "-I", "-S", "check.py", ".", "--require-all"], cwd="proof", capture_output=True
    )
    assert (alone.returncode, alone.stderr) == (0, b"")
    NEW.assign(sex=NEW["sex"].to_numpy()[::-1]).to_csv("other.csv", index=False)
    assert "column 'sex'" in run("check proof --decisions other.csv", 1).stdout
    pd.concat([NEW, TRAIN[:1]]).to_csv("other.csv", index=False)
    assert "needs all of the file's rows" in run("check proof --decisions other.csv", 1).stdout


@pytest.mark.usefixtures("files")
def test_other_models_are_refused_before_any_work():
    assert "have no certificate" in " ".join(refusal(f"{TOGETHER} --model logistic --certificate proof").split())
    model = verifier.fit([[1], [2], [3]], [1.0, 2.0, 4.0], task="regression", log_label=True)
    with pytest.raises(verifier.InputError, match="logarithm of a label, together and parity have no certificate"):
        verifier.write_certificate(model.together([[2]], verifier.LabelErrors(1, delta=0.5), epsilon=0.1), "proof")
    assert not Path("proof").exists()
