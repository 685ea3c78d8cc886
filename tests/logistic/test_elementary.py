"""The elementary functions against mpmath at 300 bits."""

from fractions import Fraction

import numpy as np
import pytest
from mpmath.ctx_mp import MPContext

from verifier.core.arithmetic import elementary
from verifier.core.arithmetic.ball import Ball
from verifier.core.logistic.cutoff import cutoff_rule

mp = MPContext()
mp.prec = 300
RANDOM = np.random.default_rng(0)
HALFWAY = (np.arange(-1009, 1009, 37) + 0.5) * np.log(2)  # where the reduced argument is largest
POINTS = np.concatenate([RANDOM.uniform(-700, 700, 80), RANDOM.normal(0, 3, 120), HALFWAY, [0, 1e-300, -700, 700]])


def sigmoid(s):
    return 1 / (1 + mp.exp(-s))


def computed(s):
    return [float(enclose(Ball.exact(s)).mid) for enclose in (elementary.enclose_sigmoid, elementary.enclose_slope)]


FUNCTIONS = {
    "exp": (elementary.exp, elementary.enclose_exp, mp.exp),
    "sigmoid": (lambda s: computed(s)[0], elementary.enclose_sigmoid, sigmoid),
    "slope": (
        lambda s: computed(s)[1],
        elementary.enclose_slope,
        lambda s: sigmoid(s) * sigmoid(-s),
    ),
}


def test_the_two_parts_of_ln_2():
    assert abs(mp.mpf(elementary.LN2_HIGH) + elementary.LN2_LOW - mp.ln2) < 2.0**-85
    assert (elementary.LN2_HIGH * 2**32).is_integer()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_relative_error_holds_far_into_the_tails(name):
    function, _, true = FUNCTIONS[name]
    for point in POINTS.tolist():
        assert abs(function(point) / true(mp.mpf(point)) - 1) < elementary.RELATIVE_ERROR, point


@pytest.mark.parametrize("radius", [0, 1e-9, 0.5, 1, 30])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_enclosure_holds_at_both_ends_of_its_argument(name, radius):
    _, enclose, true = FUNCTIONS[name]
    points = np.append(POINTS[::5], [-800, -1e300])
    found = enclose(Ball(points, np.full(len(points), float(radius))))
    for point, mid, reach in zip(points.tolist(), found.mid.tolist(), found.radius.tolist(), strict=True):
        assert all(abs(true(mp.mpf(point) + step) - mid) <= reach for step in (-radius, radius)), point
    assert radius > 1e-9 or (found.radius <= 2e-9 * found.mid + 1e-100).all()


def test_infinities_and_nan():
    assert (elementary.exp(701.0), computed(np.inf)[0]) == (np.inf, 1)
    assert computed(-np.inf)[0] < elementary.ABSOLUTE_ERROR
    assert np.isnan([elementary.exp(np.nan), *computed(np.nan)]).all()


@pytest.mark.parametrize(
    "text", ["0.08", "0.5", "0.7", "1/3", "1e-30", "0.999999999999999999999", "0.5000000000000000001"]
)
def test_the_threshold_of_a_cutoff(text):
    cutoff = Fraction(text)
    rule, true = cutoff_rule(cutoff), mp.log(mp.mpf(cutoff.numerator) / (cutoff.denominator - cutoff.numerator))
    assert abs(true - float(rule.value)) <= rule.radius < 1e-13
    margins = rule.enclose_margins(Ball.exact(float(true) + np.array([-1e-12, 1e-15, 1e-12])))
    assert margins.decision[[0, 2]].tolist() == [0, 1]
    assert margins.decided().tolist() == [True, text == "0.5", True]


def test_the_logarithm_survives_an_inaccurate_library(monkeypatch):
    values, log = np.array([1e-40, 0.3, 1, 7, 1e40]), np.log
    monkeypatch.setattr(np, "log", lambda x: log(x) + np.array([1e-7, -0.3, 0.3, 5, -1e-3]))
    found = elementary.enclose_log(Ball.exact(values))
    assert (np.abs(found.mid - log(values)) <= found.radius).all()
    assert np.isfinite(found.radius).tolist() == [True, True, True, False, True]
