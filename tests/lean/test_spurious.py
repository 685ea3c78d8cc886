"""The Lean and Python checkers give the same answer under spurious rows, and Lean declines what it does not read."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest

import verifier
from tests.certificate import fuzz, row_forgeries
from tests.certificate.oracle import Draft
from tests.lean.checkers import ACCEPTED, REJECTED, REQUIRED, UNSUPPORTED, agreed_status, python_status


def write(folder, errors, seed=0):
    """Two classes or amounts, with weights, and on some seeds a singular design."""
    rng, amounts = np.random.default_rng(seed), seed % 2
    X = rng.integers(-20, 21, size=(60, 3)) / 8
    X[:, 2] = X[:, 0] - X[:, 1] if seed % 3 == 2 else X[:, 2]
    y = X[:, 0] + rng.normal(size=60).round(2)
    model = verifier.fit(
        X,
        y if amounts else y > 0,
        task="regression" if amounts else "classification",
        ridge=0 if seed % 3 == 2 else 1,
        sample_weight=rng.choice([1, 0.5, 2], 60),
    )
    rule = {} if not amounts else {"threshold": 0} if seed % 4 == 1 else {"epsilon": 0.25}
    verifier.write_certificate(model.certify(X[:8], errors, **rule), folder)
    return Draft.read(folder)


def kinds_of_proof(draft):
    proofs = [draft.top["proofs"][index] for index in draft.top["proof_of"]]
    return Counter(name for proof in proofs for name in proof.keys() & {"bounded", "near", "refit"})


def test_what_the_product_writes(lean, tmp_path):
    seen = Counter()
    for seed in range(48 if REQUIRED else 4):
        draft = write(tmp_path, verifier.SpuriousRows(2, where=np.arange(60) % 7 > 0), seed)
        proved = kinds_of_proof(draft)["bounded"] == draft.top["summary"]["robust"]
        assert agreed_status(lean, tmp_path, seed) == (ACCEPTED if proved else UNSUPPORTED)
        if proved:
            assert "ranges and fewest_errors are NOT VOUCHED FOR" in lean(tmp_path).stdout
            seen += kinds_of_proof(draft)
    print(f"proofs under spurious rows accepted by both: {dict(seen)}")
    assert seen["bounded"] > 0
    assert seen["near"] > 0


@pytest.mark.parametrize("kind", ["removed", "near"])
def test_forgeries(lean, tmp_path, kind):
    """The true twin of every fifth forgery shows that it is the false claim that is rejected."""
    count, accepted = 1000 if REQUIRED else 10, 0
    forgeries = itertools.islice(row_forgeries.forgeries(kind, tmp_path, errors="removed"), count)
    for place, (name, false, true) in enumerate(forgeries):
        assert agreed_status(lean, false.write(tmp_path), name) == REJECTED, name
        if place % 5 == 0:
            accepted += agreed_status(lean, true.write(tmp_path), name) == ACCEPTED
    print(f"{kind}: {count} false certificates rejected, and {accepted} of {count // 5} true ones accepted, by both")
    assert accepted >= count / 10


def test_certificates_with_a_value_replaced_or_removed(lean, tmp_path):
    seen, rng = Counter(), random.Random(0)
    for seed in range(6 if REQUIRED else 1):
        valid = fuzz.as_bytes(write(tmp_path, verifier.SpuriousRows(2), seed), tmp_path)
        for attempt in range(100 if REQUIRED else 15):
            fuzz.survives(fuzz.graft(valid, rng), tmp_path)
            seen[agreed_status(lean, tmp_path, f"seed {seed}, attempt {attempt}")] += 1
    print(f"{seen[REJECTED]} damaged certificates of spurious rows rejected and {seen[ACCEPTED]} accepted by both")
    assert seen[REJECTED] > seen[ACCEPTED]


def test_a_robust_verdict_with_no_proof_is_declined(lean, tmp_path):
    draft = write(tmp_path, verifier.SpuriousRows(1))
    assert agreed_status(lean, tmp_path) == ACCEPTED
    del next(proof for proof in draft.top["proofs"] if "bounded" in proof)["bounded"]
    run = lean(draft.write(tmp_path))
    assert python_status(tmp_path)[0] == ACCEPTED
    assert run.returncode == UNSUPPORTED
    assert "robust verdicts that come with no proof" in run.stdout


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        (verifier.MissingRows(1, weight=1), 'errors of kind "added"'),
        ([verifier.SpuriousRows(1), verifier.LabelErrors(1)], "together with another entry"),
    ],
)
def test_other_errors_are_declined(lean, tmp_path, errors, words):
    write(tmp_path, errors)
    run = lean(tmp_path)
    assert run.returncode == UNSUPPORTED
    assert words in run.stdout
