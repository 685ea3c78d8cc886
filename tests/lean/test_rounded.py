"""The Lean and Python checkers give the same answer on folders of version 2, with rounded proofs."""

import random
from collections import Counter
from pathlib import Path

import pytest

from tests.certificate import fuzz, prover, rounded
from tests.certificate.oracle import Draft, problem_of
from tests.certificate.test_check import put
from tests.lean.checkers import ACCEPTED, REJECTED, REQUIRED, UNSUPPORTED, agreed_status

EXAMPLES = Path(prover.__file__).parent
LAST_COLUMN = {"column": 3, "null": {"numerators": ["0", "0", "0", "1"], "denominator": "1"}}


@pytest.mark.parametrize("name", ["version1", "version2"])
def test_the_stored_examples(lean, name):
    assert agreed_status(lean, EXAMPLES / name) == ACCEPTED


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("version", 1, "unknown field"),
        ("fingerprint", 1, "expected text"),
        ("evidence", {}, "needs evidence.inverse"),
        ("evidence.inverse.bits", 0, "from 1 to 512"),
        ("evidence.inverse.bits", 513, "from 1 to 512"),
        ("evidence.inverse.bits", 20, "not confirmed"),
        ("evidence.inverse.exponents.0", 10**9, "from -2000 to 2000"),
        ("evidence.inverse.exponents.0", -9, "too far from an inverse"),
        ("evidence.inverse.factor.3", [0, 817], "wrong shape"),
        ("evidence.inverse.pinned", [LAST_COLUMN] * 2, "increasing"),
        ("proofs.2", {"rounded": True}, "too near a tie"),
        ("decisions.1.exact_score", "37/293", "score is not confirmed"),
        ("decisions.1.fewest_errors_lower", 2, "fewest_errors_lower"),
        ("decisions.1.fewest_errors_upper", 0, "cannot be 0"),
        ("decisions.0.fewest_errors_upper", 6, "fewest_errors_upper"),
        ("decisions.2.fewest_errors_lower", 1, "undetermined"),
        ("question.threshold.column", "branch", "not a number"),
    ],
    ids=lambda value: str(value)[:28],
)
def test_a_faulty_field_is_named(lean, tmp_path, path, value, complaint):
    draft = Draft.read(EXAMPLES / "version2")
    put(draft.top, path, value)
    assert agreed_status(lean, draft.write(tmp_path)) == REJECTED
    assert complaint in lean(tmp_path).stdout


def test_a_later_version_is_declined(lean, tmp_path):
    draft = Draft.read(EXAMPLES / "version2")
    draft.top["version"] = 3
    run = lean(draft.write(tmp_path))
    assert (run.returncode, run.stdout) == (UNSUPPORTED, "not checked: this checker does not read format version 3\n")


def true_certificates(count):
    """With so many bits that only an exact tie is within the radius, where both checkers must refuse."""
    for draft, _ in filter(None, map(rounded.rounded_certificate, range(count))):
        draft.top["evidence"] = {"inverse": rounded.inverse_for(problem_of(draft), 96)}
        yield draft


def test_true_claims(lean, tmp_path):
    seen, pinned = Counter(), 0
    for number, draft in enumerate(true_certificates(400 if REQUIRED else 15)):
        status = agreed_status(lean, draft.write(tmp_path), number)
        seen[status] += 1
        pinned += status == ACCEPTED and bool(draft.top["evidence"]["inverse"]["pinned"])
    print(f"{seen[ACCEPTED]} rounded proofs accepted by both, {pinned} with pinned columns; {seen[REJECTED]} at a tie")
    assert seen[ACCEPTED] > 2 * seen[REJECTED]
    assert pinned or not REQUIRED


def test_forgeries(lean, tmp_path):
    for forgery in rounded.forgeries(1000 if REQUIRED else 30, tmp_path):
        assert agreed_status(lean, forgery.draft.write(tmp_path), forgery.name) == REJECTED, forgery.falsehood


def test_certificates_with_a_value_replaced_or_removed(lean, tmp_path):
    seen, rng = Counter(), random.Random(0)
    for number, draft in enumerate(true_certificates(60 if REQUIRED else 15)):
        valid = fuzz.as_bytes(draft, tmp_path)
        for attempt in range(20):
            fuzz.survives(fuzz.graft(valid, rng), tmp_path)
            seen[agreed_status(lean, tmp_path, f"certificate {number}, attempt {attempt}")] += 1
    print(f"{seen[REJECTED]} damaged certificates of version 2 rejected and {seen[ACCEPTED]} accepted by both")
    assert seen[REJECTED] > seen[ACCEPTED] > 0


def test_the_sign_of_a_contrast_is_taken_from_its_threshold(lean, tmp_path):
    draft = prover.blank({"y": ["no", "yes"]}, {"id": []}, {}, [prover.label_errors("0")])
    draft.top["question"].update(
        threshold="-1/2", contrasts=[{"plus": {"coefficient": 0}, "minus": None, "class": None}]
    )
    [claim] = prover.prove(draft, ["(intercept)"]).top["decisions"]
    assert (claim["score"], claim["decision"]) == (0, "positive")
    assert agreed_status(lean, draft.write(tmp_path)) == ACCEPTED
