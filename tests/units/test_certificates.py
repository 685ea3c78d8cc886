"""Certificates in the label's own units: true ones are accepted, and ones that the refits show false are rejected."""

import math
import os
import random
from collections import Counter
from fractions import Fraction
from itertools import count

import pytest

import verifier
from tests.certificate.oracle import Draft
from tests.certificate.test_corruptions import rejection_of
from tests.units.instances import BUDGET, FORMS, POINTS, Instance, mp, number
from verifier.certificate.checker.logarithms import power_of_e, rounded_log

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"


def lies(case, draft, place, reached):
    """Each is a name and a copy of the draft in which the claim at this place is false."""

    def changed(**fields):
        forged = draft.copy()
        forged.top["decisions"][place].update(fields)
        forged.top["summary"].update(robust=0, fragile=0, unknown=0)
        forged.top["summary"].update(Counter(claim["verdict"] for claim in forged.top["decisions"]))
        return forged

    claim = draft.top["decisions"][place]
    yield "verdict", changed(verdict={"robust": "fragile", "fragile": "robust"}[claim["verdict"]])
    yield "lower by a hair", changed(lower=math.nextafter(float(min(reached)), math.inf))
    yield "upper by a hair", changed(upper=math.nextafter(float(max(reached)), -math.inf))
    yield "score", changed(score=claim["score"] + 1)
    for step in (-1, 1) if claim["fewest_errors"] else ():
        wrong = claim["fewest_errors"] + step
        yield "count", changed(fewest_errors=wrong, fewest_errors_lower=wrong, fewest_errors_upper=wrong)
    ((name, _),) = case.rule.items()
    if claim["verdict"] == "robust" and name in draft.decisions:
        given, forged = case.given[place], draft.copy()
        end = max(reached) if name == "epsilon" or claim["decision"] != "above" else min(reached)
        inside = (end - given) * (1 - mp.mpf(10) ** -25) + (0 if name == "epsilon" else given)
        if end != given:
            forged.decisions[name][place] = mp.nstr(inside, 40)
            yield "limit by a hair", forged


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("log", [False, True])
def test_only_true_claims_are_accepted(log, form, tmp_path):
    """The thorough profile tries at least 1,000 false claims with a logarithm, and as many without."""
    rejected = 0
    for seed in count():
        case = Instance(seed, log, form)
        verifier.write_certificate(case.certify(verifier.LabelErrors(BUDGET, delta=case.delta)), tmp_path / "true")
        draft, refits = Draft.read(tmp_path / "true"), [scores for size, scores in case.relabelled() if size <= BUDGET]
        assert rejection_of(draft, tmp_path / "copy") is None
        for place in range(len(POINTS)) if THOROUGH else (0, 4):
            for name, forged in lies(case, draft, place, [scores[place] for scores in refits]):
                assert "claim" in (rejection_of(forged, tmp_path / "copy") or ""), f"{name}, seed {seed}, claim {place}"
                rejected += 1
        if not THOROUGH or rejected * len(FORMS) >= 1000:
            break


@pytest.mark.parametrize(("delta", "verdict"), [("50%", "robust"), (("-50%", "2000%"), "fragile")])
def test_an_epsilon_that_equals_the_prediction(delta, verdict, tmp_path):
    """The prediction is 200. No fall reaches 0, and only the larger rise passes 400."""
    model = verifier.fit([[0]] * 4, [100, 100, 400, 400], task="regression", log_label=True)
    verifier.write_certificate(model.certify([[0]], verifier.LabelErrors(1, delta=delta), epsilon=200), tmp_path)
    draft = Draft.read(tmp_path)
    assert rejection_of(draft, tmp_path) is None
    counts = dict.fromkeys(["fewest_errors", "fewest_errors_lower", "fewest_errors_upper"])
    for called in "robust", "fragile":
        draft.top["decisions"][0].update(verdict=called, fewest_errors_status="unknown", **counts)
        draft.top["summary"].update({"robust": 0, "fragile": 0, "unknown": 0, called: 1})
        assert (rejection_of(draft, tmp_path) is None) == (called == verdict)


def test_a_vast_fall_is_not_taken_to_pass_an_epsilon_that_equals_the_prediction(tmp_path):
    model = verifier.fit([[0]], [200], task="regression", log_label=True)
    errors = verifier.LabelErrors(1, delta=(Fraction(1, 10**90) - 200, 0))
    verifier.write_certificate(model.certify([[0]], errors, epsilon=200), tmp_path)
    draft = Draft.read(tmp_path)
    assert rejection_of(draft, tmp_path) is None
    draft.top["decisions"][0].update(verdict="fragile")
    draft.top["summary"].update(robust=0, fragile=1, unknown=0)
    assert "leaves open" in rejection_of(draft, tmp_path)


@pytest.mark.parametrize("label", [1e-99, 1e-101, 1e-130, 1e303, 1e305])
def test_a_range_is_stated_or_refused_at_any_size(label, tmp_path):
    model = verifier.fit([[0]] * 2, [label] * 2, task="regression", log_label=True)
    result = model.certify([[0]], verifier.LabelErrors(1, delta="20%"), epsilon="50%")
    if label in (1e-99, 1e303):
        verifier.write_certificate(result, tmp_path)
        assert rejection_of(Draft.read(tmp_path), tmp_path) is None
    else:
        with pytest.raises(verifier.InputError, match="below 1e-100 or above 1e304"):
            verifier.write_certificate(result, tmp_path)


@pytest.mark.parametrize(("epsilon", "verdict"), [("0.5000000000001", "robust"), ("0.4999999999999", "fragile")])
def test_an_epsilon_that_is_far_below_the_rounding_of_the_score(epsilon, verdict, tmp_path):
    model = verifier.fit([[0]] * 2, [1e17] * 2, task="regression")
    verifier.write_certificate(model.certify([[0]], verifier.LabelErrors(1, delta=1), epsilon=epsilon), tmp_path)
    draft = Draft.read(tmp_path)
    assert draft.top["decisions"][0]["verdict"] == verdict
    assert rejection_of(draft, tmp_path) is None


def test_the_checkers_own_logarithm_and_exponential():
    rng = random.Random(0)
    for _ in range(200):
        value, bits = Fraction(rng.randint(1, 10**12), rng.randint(1, 10**12)) ** rng.randint(1, 9), rng.randint(8, 150)
        assert abs(number(rounded_log(value, bits)) - mp.log(number(value))) <= mp.mpf(2) ** -bits
        exponent = Fraction(rng.randint(-(10**6), 10**6), 10**4)
        low, high = (number(power_of_e(exponent, side, bits)) for side in (-1, 1))
        assert low <= mp.exp(number(exponent)) <= high <= low * (1 + mp.mpf(2) ** (4 - bits))
