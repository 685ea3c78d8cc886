"""The worked example of docs/proofs/logistic-bound.md is what the code computes."""

import numpy as np

from tests.docs.test_proofs import assert_example
from tests.logistic.regions import one_column
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.region import Region


def example():
    with np.errstate(all="ignore"):
        case, moves = one_column(2, 0)
        region = Region(case, np.full((1, 2), 0.25))
        assert region.bound_by_energy(region.ends)
        assert region.proved
        attempts, multipliers = Attempts(region, np.ones((1, 1)), np.zeros(1), np.zeros(1)), np.array([[0.01, 0]])
        (bound,) = attempts.attempt(np.arange(1), multipliers)
    terms = region.tariff().terms_upper(attempts.pulls([0]), multipliers)
    found = {"true rise": moves.max(), "z": attempts.pulls([0]), "N": region.ellipsoid.inverse.matrix.mid}
    found |= {"reach": region.reach_upper[0, 1], "−c": -terms.curvatures, "β": attempts.multipliers[0, 2]}
    return found | {"T": case.flips.sums_upper(terms.gains)[0, -1], "proved rise": bound}


def test_the_example_of_two_flips():
    assert_example("G", example())
