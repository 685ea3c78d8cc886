"""Absorbed fits against refits of every allowed dataset, with a column for each group."""

import os
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

import verifier
from tests.fixed_effects.instances import Panel, assert_true_of_removals

TIMES = 30 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 1


@pytest.mark.parametrize("seed", range(5 * TIMES))
def test_spurious_rows(seed):
    panel = Panel.random(seed)
    eligible = np.random.default_rng(seed).random(len(panel.labels)) < (0.7 if seed % 4 == 0 else 1)
    model, errors, every = panel.fit(), verifier.SpuriousRows(2, where=eligible), panel.removals(2, eligible)
    assert_true_of_removals(panel, model, errors, every, arithmetic="interval")
    for record, fewest, stays_determined in assert_true_of_removals(panel, model, errors, every):
        assert record.verdict == ("fragile" if fewest else "robust" if stays_determined else "unknown")
        assert record.fewest_errors_upper == fewest


@pytest.mark.parametrize("seed", range(TIMES))
def test_the_bound_in_floats_holds_and_proves_where_groups_can_be_emptied(seed):
    panel = Panel.random(seed + 1, sizes=[1, 2, 2, 3, 6, 8], columns=1)
    errors, every = verifier.SpuriousRows(2), panel.removals(2)
    *_, (slope, _, stays_determined) = assert_true_of_removals(panel, panel.fit(), errors, every, arithmetic="interval")
    assert stays_determined
    assert seed >= 3 or np.isfinite([slope.lower, slope.upper]).all()


@pytest.mark.parametrize("seed", range(3 * TIMES))
def test_label_errors(seed):
    panel, steps = Panel.random(seed), (Fraction(-1), Fraction(1, 2))
    model, errors, given = panel.fit(), verifier.LabelErrors(2, delta=steps), panel.scores()
    labels = [Fraction(str(label)) for label in panel.labels.tolist()]

    def after(new):
        return panel.scores(labels=[new.get(row, label) for row, label in enumerate(labels)])

    every = [
        (size, after({row: labels[row] + step for row, step in zip(rows, chosen, strict=True)}))
        for size in range(3)
        for rows in combinations(range(len(labels)), size)
        for chosen in product(steps, repeat=size)
    ]
    for arithmetic in ("auto", "interval", "rational"):
        for vector, (result, place, record) in enumerate(panel.answers(model, errors, arithmetic=arithmetic)):
            if given[vector] is None:
                assert (record.verdict, record.score) == ("unknown", None)
                continue
            scores, decision = [each[vector] for _, each in every], panel.decision(vector, given[vector])
            fewest = next((size for size, each in every if panel.decision(vector, each[vector]) != decision), None)
            assert record.lower <= min(scores) <= max(scores) <= record.upper
            assert (record.lower, record.upper) == pytest.approx((min(scores), max(scores)), abs=1e-9)
            if arithmetic == "rational":
                assert (Fraction(record.exact_lower), Fraction(record.exact_upper)) == (min(scores), max(scores))
            if arithmetic == "interval" and record.verdict == "unknown":
                continue
            assert record.verdict == ("fragile" if fewest else "robust")
            if fewest and arithmetic != "interval":
                witness = result.witness(place)
                assert record.fewest_errors == len(witness) == fewest
                new = dict(zip(witness["row"], witness["new"], strict=True))
                assert panel.decision(vector, after(new)[vector]) != decision
