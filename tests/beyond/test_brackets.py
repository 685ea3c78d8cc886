"""The bracket on the fewest spurious and missing rows holds the true count, and its witness has that many rows."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verifier
from tests.beyond.instances import instances
from tests.beyond.oracle import Instance, Missing, Row, Spurious
from tests.beyond.test_ranges import ARITHMETICS, assert_witnesses, share
from verifier.core.ridge.beyond_labels import brackets, enumeration
from verifier.core.ridge.beyond_labels.proposals import Proposal
from verifier.search.ridge.fewest_rows import FewestRows


def count_errors(instance, rows):
    kept = sum(any(row is own for own in instance.rows) for row in rows)
    return len(instance.rows) - kept + len(rows) - kept


def assert_brackets(instance, result, datasets):
    """`datasets` has the number of errors and the scores of some allowed ones."""
    assert_witnesses(instance, result)
    given_scores = instance.scores(instance.rows)
    for place, (line, old) in enumerate(zip(result.to_frame().itertuples(), given_scores, strict=True)):
        if line.verdict == "fragile":
            assert count_errors(instance, instance.apply(result.witness(place))) == line.fewest_errors_upper
            assert line.fewest_errors_lower <= line.fewest_errors_upper
        for size, scores in datasets if pd.notna(line.fewest_errors_lower) else ():
            if scores[place] is None or instance.changes_decision(old, scores[place]):
                assert size >= line.fewest_errors_lower


def without_search(instance):
    """No budget is tried that a witness is known for, so a good search hides a lower end that would be too high."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(brackets.Brackets, "_search", lambda *_, **__: None)
        return instance.certify("interval")


def removals(instance):
    return [(len(instance.rows) - len(rows), instance.scores(rows)) for rows in instance.all_discrete()]


def with_close_limit(instance, datasets, random):
    """A limit that some dataset passes or just touches, so that there is a count to find."""
    old, new = datasets[0][1][0], random.choice(datasets)[1][0]
    if old is None or new is None:
        return instance
    part = random.choice([1, Fraction(9, 10), Fraction(999_999, 1_000_000)])
    rule = {"epsilon": abs(new - old) * part} if "epsilon" in instance.rule else {"threshold": old + (new - old) * part}
    return replace(instance, rule=rule)


@share(0.05)
@given(instances([Spurious], rows=(6, 9), budget=4), st.randoms(use_true_random=True))
def test_removals_against_every_dataset(instance, random):
    datasets = removals(instance)
    instance = with_close_limit(instance, datasets, random)
    assert_brackets(instance, without_search(instance), datasets)
    for arithmetic in ARITHMETICS:
        assert_brackets(instance, result := instance.certify(arithmetic), datasets)
    for place, line in enumerate(result.to_frame().itertuples()):
        old, scores = datasets[0][1][place], [(size, each[place]) for size, each in datasets]
        if all(score is not None for _, score in scores) and line.verdict == "fragile":
            assert line.fewest_errors == min(size for size, score in scores if instance.changes_decision(old, score))


@pytest.mark.parametrize("kinds", [[Spurious], [Missing], [Spurious, Missing]])
@share(0.02)
@given(data=st.data())
def test_no_smaller_budget_reaches_what_a_lower_end_rules_out(kinds, data):
    """The adversary is the search at each smaller budget, refitted by the oracle. Many decisions take the quick way."""
    instance, random = data.draw(instances(kinds, rows=(25, 40), budget=9)), Random(0)
    datasets = [(0, instance.scores(instance.rows))]
    for budget in (1, 2, 4):
        cut = replace(instance, errors=[replace(each, budget=min(each.budget, budget)) for each in instance.errors])
        result = cut.certify("interval")
        for witness in (result.witness(0, end) for end in ("lower", "upper")):
            rows = instance.rows if witness is None else cut.apply(witness)
            datasets.append((count_errors(instance, rows), instance.scores(rows)))
    instance = with_close_limit(instance, datasets, random)
    assert_brackets(instance, instance.certify("interval"), datasets)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(brackets, "_SMALL_TABLE", 0)
        patch.setattr(brackets, "MOST_DECISIONS_STUDIED", 0)
        assert_brackets(instance, without_search(instance), datasets)


def mean_of(labels, errors, **rule):
    rows = [Row({"x": Fraction(1)}, Fraction(label)) for label in labels]
    return Instance(rows, [{"x": Fraction(1)}], errors, Fraction(0), intercept=False, classes=False, rule=rule)


def bracket_of(result):
    return tuple(result.to_frame().loc[0, ["fewest_errors_lower", "fewest_errors_upper"]])


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_the_rows_that_must_go_from_a_mean(arithmetic):
    """Without its k highest, the mean of 1 to 200 is 100.5 − k/2."""
    instance = mean_of(range(1, 201), [Spurious(200, tuple(range(200)))], threshold=Fraction("95.2"))
    result = instance.certify(arithmetic)
    assert bracket_of(result) == (11, 11)
    assert sorted(result.witness(0)["row"]) == list(range(189, 200))


@pytest.mark.parametrize("arithmetic", ARITHMETICS)
def test_the_rows_that_must_join_a_mean(arithmetic):
    """With k ones added to 200 zeros, the mean passes 0.101 from k = 23."""
    missing = Missing(150, {"x": (Fraction(1), Fraction(1))}, (Fraction(0), Fraction(1)))
    assert bracket_of(mean_of([0] * 200, [missing], threshold=Fraction("0.101")).certify(arithmetic)) == (23, 23)


@pytest.mark.parametrize(("rule", "fewest"), [({"threshold": Fraction("95.5")}, 10), ({"epsilon": Fraction(5)}, 11)])
def test_a_tie_counts_only_where_it_is_a_change(rule, fewest):
    instance = mean_of(range(1, 201), [Spurious(60, tuple(range(200)))], **rule)
    assert bracket_of(instance.certify()) == (10, fewest)
    assert bracket_of(instance.certify("interval")) == (10, 11)


def test_the_nearer_side_sets_the_lower_end():
    """Four far rows pull the mean up by 0.96 each, and nothing pulls it down."""
    instance = mean_of([0] * 200 + [200] * 4, [Spurious(20, tuple(range(204)))], epsilon=Fraction(2))
    assert bracket_of(without_search(instance))[0] == 3


@pytest.mark.parametrize(
    ("labels", "errors", "threshold", "fewest"),
    [
        (range(1, 201), Spurious(13, tuple(range(200))), "95.2", 11),
        ([0] * 2000, Missing(6, {"x": (Fraction(1), Fraction(1))}, (Fraction(0), Fraction(1))), "0.0018", 4),
    ],
)
def test_a_lower_end_stops_at_the_true_count_by_itself(labels, errors, threshold, fewest):
    assert bracket_of(without_search(mean_of(labels, [errors], threshold=Fraction(threshold))))[0] == fewest


def test_a_smaller_witness_that_is_not_allowed_is_ignored(monkeypatch):
    instance = mean_of([*range(1, 200), 2000], [Spurious(60, tuple(range(199)))], threshold=Fraction(105))
    far_rows = Proposal.of_rows(np.arange(200)[None] >= 198)
    monkeypatch.setattr(FewestRows, "propose", lambda *_, **__: far_rows)
    result = instance.certify("interval")
    assert result.verdicts == ["fragile"]
    assert_witnesses(instance, result)


def test_a_linear_program_finds_rows_that_no_greedy_path_leads_to():
    """The slope of x is set by a few far rows, and reverses only once nearly all of them are gone."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"x": random.exponential(1, 150) * (random.random(150) < 0.3), "z": random.exponential(1, 150) ** 3}
    )
    y = 20 + random.normal(0, 3, 150)
    model = verifier.fit(X, y, task="regression", ridge=0, intercept=False)
    witness = model.coefficients(verifier.SpuriousRows("all"), only="x").witness(0)
    kept = np.setdiff1d(np.arange(150), witness["row"])
    assert np.linalg.lstsq(X.iloc[kept], y[kept])[0][0] < 0


def test_decisions_with_a_verdict_are_not_enumerated_in_a_large_table(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 2))
    model = verifier.fit(X, X.sum(axis=1) > random.normal(size=5000))
    monkeypatch.setattr(enumeration, "refit_exactly", lambda *_: pytest.fail("a case was fitted in fractions"))
    assert model.certify(2 + X[:10] / 10, verifier.MissingRows(3)).summary["robust"] == 10


def test_only_the_named_coefficients_are_answered():
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.normal(size=(60, 3)), columns=["a", "b", "c"])
    model, errors = (
        verifier.fit(X, X.a / 4 + random.normal(size=60), task="regression"),
        verifier.LabelErrors(3, delta=1),
    )
    every, some = model.coefficients(errors).to_frame(), model.coefficients(errors, only=["c", "A", "c"]).to_frame()
    pd.testing.assert_frame_equal(some, every.iloc[[3, 1]].reset_index(drop=True))
    for only, message in ([], "Give one or more of"), (3, "only is '3'"), ("d", "No coefficient is named 'd'"):
        with pytest.raises(verifier.InputError, match=message):
            model.coefficients(errors, only=only)
