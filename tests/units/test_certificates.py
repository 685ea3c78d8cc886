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


def test_the_checkers_own_logarithm_and_exponential():
    rng = random.Random(0)
    for _ in range(200):
        value, bits = Fraction(rng.randint(1, 10**12), rng.randint(1, 10**12)) ** rng.randint(1, 9), rng.randint(8, 150)
        assert abs(number(rounded_log(value, bits)) - mp.log(number(value))) <= mp.mpf(2) ** -bits
        exponent = Fraction(rng.randint(-(10**6), 10**6), 10**4)
        low, high = (number(power_of_e(exponent, side, bits)) for side in (-1, 1))
        assert low <= mp.exp(number(exponent)) <= high <= low * (1 + mp.mpf(2) ** (4 - bits))
