"""Certificates of kernel ridge: honest ones pass, and claims that brute force shows to be false do not."""

import os
import random
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge

import verifier
from tests.certificate import fuzz
from tests.certificate.oracle import Draft
from tests.cli.commands import run
from tests.kernel_ridge.instances import KERNELS, Instance
from verifier.api.model import fitted_of
from verifier.certificate import kernel_proofs
from verifier.certificate.check import Certificate, Rejected
from verifier.certificate.checker import kernel
from verifier.certificate.vectors import hex_vector
from verifier.core.kernel_ridge import fit

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
SEEDS, ONE = range(300 if THOROUGH else 5), verifier.LabelErrors(1)
RANDOM = np.random.default_rng(0)
LOANS = pd.DataFrame({"debt": RANDOM.normal(size=40) * 30, "term": RANDOM.choice(["long", "short"], 40)})
BAD = LOANS["debt"].abs() > 20
NEW = pd.DataFrame({"debt": [0, 20, 45, 400, 9000, 0], "term": ["long"] * 5 + ["revolving"]})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "proof"


def written(result, folder, **options):
    verifier.write_certificate(result, folder, **options)
    return Certificate(folder)


def solution_of(proof):
    return [Fraction(int(top, 16), int(proof["z"]["denominator"], 16)) for top in proof["z"]["numerators"]]


@pytest.mark.parametrize("way", ["auto", "rational", "interval", "too large for fractions"])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_honest_certificate_is_accepted(seed, way, folder, monkeypatch):
    if " " in way:
        monkeypatch.setattr(fit, "MOST_EXACT_POINTS", 0)
    result = Instance(seed).certify(arithmetic="auto" if " " in way else way)
    last = written(result, folder, anonymous=bool(seed % 2)).confirm(require_all=True)[-1]
    assert "{robust} robust, ".format(**result.summary) in last or not result.summary["robust"]
    assert " " in way or last.startswith("Certificate accepted: 4 claims")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_claim_that_is_false_by_a_hair_is_rejected_whatever_its_proof(seed, folder):
    case = Instance(seed)
    written(case.certify(), folder)
    honest, (_, lower, upper, fewest) = Draft.read(folder), case.truth(0)
    claim, proof = honest.top["decisions"][0], honest.top["proof_of"][0]
    z, other = solution_of(honest.top["proofs"][proof]), {"robust": "fragile", "fragile": "robust"}[claim["verdict"]]
    lies = [
        {"lower": float(np.nextafter(float(lower), np.inf))},
        {"upper": float(np.nextafter(float(upper), -np.inf))},
        {"verdict": other},
        *([{"fewest_errors_lower": fewest + 1}] if fewest else [{"fewest_errors_upper": 5}]),
    ]
    vectors = [z, [entry * (1 - Fraction(1, 10**15)) for entry in z], [entry / 2 for entry in z], [0] * len(z)]
    for lie in lies:
        for forged in [{}, *({"z": hex_vector(vector, 5)} for vector in vectors)]:
            draft = honest.copy()
            draft.top["decisions"][0].update(lie)
            draft.top["proofs"][proof], draft.top["tolerance"] = forged, "1000"
            verdicts = [each["verdict"] for each in draft.top["decisions"]]
            draft.top["summary"].update({name: verdicts.count(name) for name in ("robust", "fragile")})
            with pytest.raises(Rejected, match="claim 1"):
                Certificate(draft.write(folder)).confirm()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_radius_of_any_vector_covers_every_allowed_refit(seed, folder):
    case = Instance(5 * seed + 1)  # amounts
    certificate = written(case.certify(), folder)
    own, z = certificate.prover.fit, solution_of(certificate.top["proofs"][certificate.top["proof_of"][0]])
    own.prepare(lambda: None)
    ends = [min(scores[0, 0] for _, scores in case.refits), max(scores[0, 0] for _, scores in case.refits)]
    for error in case.random.normal(size=(5, len(z))) / 100:
        vector = hex_vector([entry + Fraction(more) for entry, more in zip(z, error, strict=True)], 5)
        found = own.influence(vector, certificate.subjects[0][0].x, "")
        for side, end in zip((-1, 1), ends, strict=True):
            assert abs(found.score(None) + side * found.movement(None, side, 5) - end) <= found.radius


def test_the_radius_is_attained_by_equal_labels_on_orthogonal_points(folder):
    """With tiny rows, K is nearly 0 and θ nearly M·y/λ, so each factor of the radius is needed."""
    options = {"kernel": "polynomial", "degree": 1, "gamma": 1, "coef0": 0, "sample_weight": [3] * 4, "ridge": 2}
    model = verifier.fit(np.eye(4) / 1e3, [5] * 4, model="kernel-ridge", task="regression", **options)
    result = model.certify([[1] * 4], verifier.LabelErrors(4, delta=(0, 2)), epsilon=1)
    own = written(result, folder).prover.fit
    own.prepare(lambda: None)
    highest = result.to_frame()["upper"][0]
    assert highest <= own.influence(hex_vector([0] * 4, 4), [1] * 4, "").radius <= 1.001 * highest


@pytest.mark.parametrize("settings", [*KERNELS, {"kernel": "polynomial", "degree": 5, "gamma": 0.1, "coef0": 0.3}])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_checker_computes_the_engines_kernel_to_the_last_bit(settings, standardize, folder):
    options = {"sample_weight": np.arange(40) % 4 / 10, "standardize": standardize, "ridge": 1e3}
    model = verifier.fit(LOANS, BAD, model="kernel-ridge", **options, **settings)
    certificate = written(model.certify(NEW, ONE), folder)
    assert certificate.confirm(require_all=True)[-1].startswith("Certificate accepted: 6 claims")
    own, system = certificate.prover.fit, fitted_of(model).fit.system
    assert [[entry / own.scale for entry in line] for line in own.matrix] == system.matrix.tolist()
    spectrum = np.linalg.eigvalsh(system.matrix + np.diag(system.penalties))
    assert own.least == pytest.approx(system.least_lower, rel=1e-3)
    assert own.least <= spectrum[0] + 1e-15 * spectrum[-1]


def test_the_commands_write_one_that_checks_alone_and_against_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.assign(bad=BAD).to_csv("train.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    run("certify train.csv new.csv --label bad --model kernel-ridge --standardize --budget 1 --certificate proof")
    said = run("check proof --train train.csv --decisions new.csv --require-all").stdout
    assert "Its kernel is rbf, with gamma 0.333" in said
    assert "unknown: nothing is claimed" in said
    alone = subprocess.run([sys.executable, "-I", "-S", "proof/check.py", "proof"], capture_output=True, text=True)
    assert (alone.returncode, alone.stdout.splitlines()[-1]) == (0, said.splitlines()[-1])


def test_an_estimator_has_one_too(folder):
    X, y = LOANS[["debt"]] / 30, 2.0 * BAD - 1
    model = verifier.from_sklearn(KernelRidge(kernel="rbf").fit(X, y), X, BAD, task="classification")
    assert written(model.certify(X[:5], ONE), folder).confirm()[-1].startswith("Certificate accepted: 5 claims")


def test_the_numbers_of_a_tie_without_a_proof_are_marked(folder, monkeypatch):
    monkeypatch.setattr(fit, "MOST_EXACT_POINTS", 0)
    model = verifier.fit([[-2], [-1], [1], [2]], [0, 0, 1, 1], model="kernel-ridge")
    *_, tie, _, last = written(model.certify([[0], [2]], ONE), folder).confirm()
    assert "its score and range are NOT VOUCHED FOR" in tie
    assert "accepted in part" in last


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("kernel", {"name": "laplacian", "gamma": "0.5", "degree": None, "coef0": None}, "claim 1"),
        ("kernel", {"name": "polynomial", "gamma": "1", "degree": 2, "coef0": "-1"}, "coef0 must be from 0"),
        ("kernel", {"name": "rbf", "gamma": "-1", "degree": None, "coef0": None}, "gamma must be from"),
        ("kernel", None, "name gamma degree coef0"),
        ("ridge", "1e-20", "the penalty is lost"),
        ("intercept", True, "no intercept"),
        ("scope", "exact", "'kernel' is not known here"),
        ("evidence", {"inverse": {}}, "neither contrasts nor evidence"),
    ],
)
def test_another_setting_is_rejected(field, value, complaint, folder):
    written(verifier.fit(LOANS, BAD, model="kernel-ridge", standardize=True).certify(NEW, ONE), folder)
    draft = Draft.read(folder)
    (draft.top if field in draft.top else draft.top["model"])[field] = value
    with pytest.raises(Rejected, match=complaint):
        Certificate(draft.write(folder)).confirm()


def test_junk_in_any_field_never_crashes_the_checker(folder, tmp_path):
    written(Instance(1).certify(), folder)
    rng, count, data = random.Random(0), 3000 if THOROUGH else 60, fuzz.as_bytes(Draft.read(folder), tmp_path)
    assert sum(not fuzz.survives(fuzz.graft(data, rng), tmp_path) for _ in range(count)) > 0.6 * count


@pytest.mark.parametrize(
    ("module", "limit", "complaint"),
    [
        (kernel_proofs, "MAX_POINTS", "40 distinct rows of features, and the limit .* is 39"),
        (kernel_proofs, "MOST_NUMBERS", "6 different decisions"),
        (kernel, "MAX_POINTS", "limit for kernel ridge is 39"),
        (kernel, "MAX_CELLS", "past the format's limit"),
        (kernel, "MAX_INFLUENCE_BITS", "past the format's limit"),
    ],
)
def test_each_limit_is_kept(module, limit, complaint, folder, monkeypatch):
    monkeypatch.setattr(module, limit, 39)
    result = verifier.fit(LOANS, BAD, model="kernel-ridge").certify(NEW, ONE)
    with pytest.raises(Rejected if module is kernel else verifier.InputError, match=complaint):
        written(result, folder).confirm()
