"""The loops over blocks of queries, against NumPy and exact fractions, at every awkward size."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit

from tests.logistic.regions import case_of
from verifier import LabelErrors, fit
from verifier.core.logistic.attempts import Attempts
from verifier.core.logistic.design import CHUNK, Design
from verifier.core.logistic.gradients import LEVELS, approx_gradients
from verifier.core.logistic.grams import Grams
from verifier.core.logistic.largest import Greedy
from verifier.search.logistic.prices import priced_region

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SHAPES = [(1, 1, 0), (5, 0, 3), (CHUNK, 2, 1), (CHUNK + 1, 3, 4), (3 * CHUNK - 1, 1, 6)]


def table(rows, full, sparse, random):
    """Small whole numbers, so that every sum is exact. Its last column is empty."""
    filled = random.random((rows, full + sparse + 1)) < random.permutation([0.9] * full + [0.1] * sparse + [0])
    return random.integers(-9, 10, filled.shape) * filled * 1.0


@pytest.mark.parametrize("queries", [1, 16, 35])
@pytest.mark.parametrize("shape", SHAPES)
def test_products_and_gram_matrices(shape, queries):
    random = np.random.default_rng(0)
    rows = table(*shape, random)
    vectors, weights = (random.integers(-9, 10, (queries, size)) * 1.0 for size in rows.shape[::-1])
    assert np.array_equal(Design.of(rows).products(vectors), rows @ vectors.T)
    assert np.array_equal(Grams(rows).approx(weights), np.einsum("qi,ij,il->qjl", weights, rows, rows))


@pytest.mark.parametrize("shape", SHAPES)
def test_gradients_and_lost_leverage(shape):
    random = np.random.default_rng(0)
    rows = table(*shape, random)
    labels, (weights, slopes, rates) = random.integers(2, size=len(rows)), random.random((3, len(rows)))
    points = random.normal(size=(19, rows.shape[1])) * np.geomspace(1e-3, 3, 19)[:, None]
    sums, lost = approx_gradients(Design.of(rows), np.column_stack([1 - 2 * labels, weights, slopes, rates]), points)
    scores = points @ rows.T
    assert np.allclose(sums, (weights * (expit(scores) - labels)) @ rows, rtol=1e-11, atol=1e-11)
    short = np.multiply.outer(LEVELS, slopes)[:, None] - expit(scores) * expit(-scores)
    assert np.allclose(lost, (short.clip(min=0) @ rates).T, rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("budget", [0, 1, 6, 150, 5000])
@pytest.mark.parametrize("kind", ["random", "rising", "falling", "tied", "infinite"])
def test_the_greedy_choice_equals_a_sort(kind, budget):  # G6
    random, total = np.random.default_rng(0), 1100
    lines, copies, groups = (
        random.integers(total, size=1500),
        random.geometric(0.6, 1500),
        random.integers(4, size=1500),
    )
    factors, values, caps = random.choice([-1, 0.5, 3], 1500), random.normal(size=(total, 18)), [0, 2, 40, 10**9]
    values = {
        "random": values,
        "rising": np.sort(values, axis=0),
        "falling": np.sort(values, axis=0)[::-1],
        "tied": values.round(),
        "infinite": np.where(values > 2.8, np.inf, values),
    }[kind]
    greedy = Greedy(lines, factors, copies, groups, caps=caps, budget=budget, chunk=CHUNK, total=total)
    gains = np.repeat(values[lines] * factors[:, None], copies, axis=0)
    capped = [-np.sort(-gains[np.repeat(groups, copies) == group], axis=0)[:cap] for group, cap in enumerate(caps)]
    best = -np.sort(-np.vstack([*capped, np.zeros((budget, 18))]), axis=0)[:budget]
    assert np.array_equal(greedy.gains(greedy.filled(values), 18), best.T)


def mixed_case(seed):
    """It has several chunks, a rare category, and an outlier with a ceiling."""
    random = np.random.default_rng(seed)
    X = np.column_stack([random.normal(size=(700, 3)), np.eye(5)[random.choice(5, 700, p=[0.02, 0.08, 0.1, 0.2, 0.6])]])
    X[0, 2] = 40
    errors = LabelErrors(4, groups=np.arange(700) % 3, group_budgets={0: 1})
    return case_of(X, random.random(700) < expit(X[:, 0] + X[:, 2] / 4 - 1), errors), random


def test_an_attempt_is_the_bound_of_its_own_terms():  # G9, G10
    case, random = mixed_case(0)
    region, rows = priced_region(case, random.uniform(0.5, 3, (700, 2))), case.points.rows
    assert np.isfinite(region.ceilings).any()
    attempts = Attempts(region, rows[1:38] * random.choice([-1, 1], (37, 1)), np.zeros(37), np.zeros(37))
    queries, rates = random.permutation(37)[:35], 10 ** random.uniform(-3, -1, 35)
    multipliers = np.column_stack([rates, rates * random.uniform(1, 9, 35)])
    bounds, terms = (
        attempts.attempt(queries, multipliers),
        region.tariff().terms_upper(attempts.pulls(queries), multipliers),
    )
    assert 8 < np.isfinite(bounds).sum() < 30
    totals = case.flips.sums_upper(terms.gains)[:, -1] + terms.surplus
    for x, rate, curvatures, total, bound in zip(
        attempts.vectors[queries], rates, terms.curvatures.T, totals, bounds, strict=True
    ):
        left = np.diag(rate * case.penalty.mid) - (rows.T * curvatures) @ rows
        spare = 1 / (1.01 * x @ np.linalg.solve(left, x))
        root = 2 * total / (1 + np.sqrt(1 + 4 * spare * total)) if np.linalg.eigvalsh(left)[0] > 0 else np.inf
        assert bound == pytest.approx(root, rel=1e-6)


def test_a_query_does_not_depend_on_the_others_in_its_block():
    case, random = mixed_case(1)
    region, rates = priced_region(case, random.uniform(0.5, 3, (700, 2))), 10 ** random.uniform(-2.5, -1, 20)
    attempts = Attempts(region, case.points.rows[1:21], np.zeros(20), np.zeros(20))
    multipliers = np.column_stack([rates, rates * random.uniform(1, 9, 20)])
    multipliers[[3, 7]] = [[np.nan, 1], [1e40, -1e40]]
    together = attempts.attempt(np.arange(20), multipliers)
    alone = [attempts.attempt(np.array([line]), multipliers[[line]])[0] for line in range(20)]
    assert np.isfinite(together).sum() > 8
    assert together == pytest.approx(alone, rel=1e-12)


def test_queries_go_in_parts_where_the_groups_are_many(monkeypatch):
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(300, 2)), np.arange(300) // 3
    y = random.random(300) < expit(X[:, 0])
    errors = LabelErrors(5, groups=groups, group_budgets={group: 1 + group % 2 for group in range(90)})
    whole = fit(X, y, model="logistic").certify(X[:70], errors).to_frame()
    monkeypatch.setattr("verifier.core.logistic.largest._MOST_KEYS", 1)
    assert whole.verdict.nunique() > 1
    assert fit(X, y, model="logistic").certify(X[:70], errors).to_frame().equals(whole)


def test_a_processor_without_wide_vectors_or_fused_products_gives_the_same_answers(pytestconfig, tmp_path):
    program = (
        "from tests.logistic.test_blocks import *\n"
        "test_products_and_gram_matrices(SHAPES[-1], 35)\n"
        "test_gradients_and_lost_leverage(SHAPES[-1])\n"
        "test_an_attempt_is_the_bound_of_its_own_terms()\n"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=pytestconfig.rootpath, check=True)
