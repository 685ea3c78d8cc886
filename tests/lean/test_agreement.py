"""The Lean and Python checkers give the same answer on valid, forged and malformed certificates."""

import random
from collections import Counter

from tests.certificate import corruptions, fuzz, prover
from tests.lean.checkers import ACCEPTED, REJECTED, REQUIRED, UNSUPPORTED, agreed_status, python_status

READABLE_KINDS = [kind for kind in prover.KINDS if kind != "beyond"]


def is_declined(draft, folder):
    """Beyond labels, Lean reads one entry of spurious rows, and accepts no robust verdict that lacks a proof."""
    top = draft.top
    if top["scope"] != "fragile-only":
        return False
    if [entry["kind"] for entry in top["errors"]] != ["removed"] or len(top["model"]["classes"] or []) > 2:
        return True
    return top["summary"]["robust"] > 0 and python_status(folder)[0] == ACCEPTED


def test_forgeries(lean, tmp_path):
    count = 1500 if REQUIRED else 50
    seen = Counter()
    for forgery in corruptions.forgeries(count):
        forgery.draft.write(tmp_path)
        status = agreed_status(lean, tmp_path, forgery.name)
        assert (status == UNSUPPORTED) == is_declined(forgery.draft, tmp_path), forgery.name
        if forgery.falsehood or forgery.provable:
            found = python_status(tmp_path)[0] if status == UNSUPPORTED else status
            assert found == (REJECTED if forgery.falsehood else ACCEPTED), (forgery.name, forgery.falsehood)
            seen[status] += 1
    print(f"{seen[REJECTED]} false certificates rejected and {seen[ACCEPTED]} true ones accepted by both;", end=" ")
    print(f"{seen[UNSUPPORTED]} declined by Lean and judged rightly by Python alone")
    assert seen[REJECTED] >= count * 2 / 3
    assert seen[ACCEPTED] >= 0.1 * count


def test_certificates_with_a_value_replaced_or_removed(lean, tmp_path):
    seen = Counter()
    for seed in range(100 if REQUIRED else 5):
        rng = random.Random(seed)
        valid = fuzz.as_bytes(prover.random_certificate(seed, rng.choice(READABLE_KINDS)), tmp_path)
        for attempt in range(20):
            fuzz.survives(fuzz.graft(valid, rng), tmp_path)
            seen[agreed_status(lean, tmp_path, f"seed {seed}, attempt {attempt}")] += 1
    print(f"{seen[REJECTED]} damaged certificates rejected and {seen[ACCEPTED]} accepted by both")
    assert seen[REJECTED] > seen[ACCEPTED] > 0
