"""Outcomes, slack and refuting datasets, against brute force in fractions."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import verifier
from baselines import brute_force, engine, plain_numpy
from baselines.instances import random_instance
from proofs import counterexamples, judged, theorems
from tests.architecture.test_solver_table import BUDGET, POINTS, Case, lead
from tests.beyond.instances import instances
from tests.beyond.oracle import Features, Labels, Missing, Spurious, exact
from verifier.core.bounds import Bounds
from verifier.core.claims import Reached, ceilings, judge_ceiling
from verifier.core.kernel_ridge.fit import MOST_EXACT_POINTS
from verifier.solvers import TABLE

HAIR = Fraction(1, 10**40)
FEW = settings(max_examples=settings().max_examples // 12)


def judge_one(result, place=0, **parts):
    judgement = verifier.judge(result, [{"id": place, **parts}])
    return judgement.to_frame().iloc[0], judgement.witness(0)


def label_changes(problem, witness):
    return {int(row): engine.label(problem, new) for row, new in zip(witness["row"], witness["new"], strict=True)}


@FEW
@given(st.integers(0, 2**32))
def test_under_label_errors_every_claim_is_decided_to_the_last_digit(seed):
    job = random_instance(seed)
    problem, question = job.problem, job.questions[0]
    result, truth = engine.certify(job), brute_force.solve(problem, [question])[0]
    if truth.verdict == "unknown":
        assert judge_one(result, verdict="robust", lower=0)[0].outcome == "undecided"
        return
    before = problem.scores(question.point, {})
    ends = [("lower", truth.lower, -1)] + [("upper", truth.upper, 1)] * (not problem.has_several_classes)
    for part, end, outward in ends:
        for slack in (1, HAIR, 0, -HAIR, -1):
            row, witness = judge_one(result, **{part: end + outward * slack})
            assert row.outcome == ("confirmed" if slack >= 0 else "refuted")
            assert row[f"{part}_slack"] <= slack <= row[f"{part}_slack_at_most"]
            if slack < 0:
                changes = label_changes(problem, witness)
                assert problem.allows(changes)
                assert len(changes) <= problem.budget
                score = lead(np.array(problem.scores(question.point, changes)), before.index(max(before)))
                assert outward * (score - end) > slack
    fewest = truth.fewest_errors or math.inf
    claims = [("verdict", verdict, verdict == truth.verdict, verdict == "robust") for verdict in ("robust", "fragile")]
    for count in {0, 1, fewest - 1, fewest, fewest + 1, math.inf}:
        claims += [("fewest_errors", count, count == fewest, count > fewest)]
        claims += [("fewest_errors_lower", count, count <= fewest, True)]
        claims += [("fewest_errors_upper", count, count >= fewest, False)]
    for part, claimed, is_true, takes_a_dataset in claims:
        row, witness = judge_one(result, **{part: claimed})
        assert row.outcome == ("confirmed" if is_true else "refuted")
        assert (witness is not None) == (takes_a_dataset and not is_true)
        if witness is not None:
            changes = label_changes(problem, witness)
            assert (problem.allows(changes), len(changes)) == (True, fewest)
            assert question.is_changed(problem, before, problem.scores(question.point, changes))


@FEW
@given(st.sampled_from([[Spurious], [Labels, Spurious]]).flatmap(lambda kinds: instances(kinds, rows=(4, 6), budget=1)))
def test_with_removed_rows_a_tie_with_the_true_end_is_decided_exactly(instance):
    result, scores = instance.certify(), [instance.scores(rows)[0] for rows in instance.all_discrete()]
    is_bounded = None not in scores and math.isfinite(result.to_frame()["upper"][0])
    for part, outward in (("lower", -1), ("upper", 1)) if scores[0] is not None else ():
        end = max(outward * score for score in scores if score is not None)
        true, false = (judge_one(result, **{part: outward * claimed}) for claimed in (end, end - HAIR))
        assert true[0].outcome == ("confirmed" if is_bounded else "undecided")
        assert false[0].outcome in ["refuted"] + ["undecided"] * (not is_bounded)
        if false[1] is not None:
            assert outward * instance.scores(instance.apply(false[1]))[0] > end - HAIR


@settings(max_examples=settings().max_examples // 30)
@given(st.sampled_from([Features, Missing]).flatmap(lambda kind: instances([kind], rows=(4, 5), budget=1, columns="x")))
def test_with_free_numbers_a_refutation_has_its_dataset_and_a_reached_score_is_never_refuted_falsely(instance):
    result = instance.certify()
    row = result.to_frame().iloc[0]
    if pd.isna(row.score):
        return
    reached = instance.scores(instance.apply(result.witness(0, "upper")))[0]
    found, witness = judge_one(result, upper=reached - HAIR)
    assert found.outcome != "confirmed"
    assert witness is None or instance.scores(instance.apply(witness))[0] > reached - HAIR
    assert judge_one(result, upper=row.upper)[0].outcome == "confirmed"


@pytest.fixture(params=TABLE, ids=lambda entry: entry.title)
def case(request):
    return Case(request.param, 1)


def test_every_solver_confirms_its_own_records(case):
    result = case.model.certify(case.points, case.errors, **case.rule)
    judgement = verifier.judge(result, result.to_frame().astype(str))
    assert judgement.summary == {"claims": len(POINTS), "confirmed": len(POINTS), "refuted": 0, "undecided": 0}
    assert judgement.parts["lower"]["claims"] == len(POINTS)


def test_every_solver_refutes_a_range_that_is_too_narrow_and_no_true_one(case):
    result, given = case.model.certify(case.points, case.errors, **case.rule), case.refit({})[0]
    leads = lambda scores: [float(lead(scores[:, place], given[place])) for place in range(len(POINTS))]  # noqa: E731
    refits = np.array([leads(case.refit(edits)[1]) for _, edits in case.datasets()])
    lower, upper, ids = refits.min(axis=0), refits.max(axis=0), range(len(POINTS))
    true = verifier.judge(result, {"id": ids, "lower": lower - 1e-9, "upper": upper + 1e-9})
    assert true.summary["refuted"] == 0
    assert (true.to_frame()[["lower_slack", "upper_slack"]] < 2e-9).all(axis=None)
    narrow = verifier.judge(result, {"id": ids, "lower": lower + 1e-6, "upper": upper - 1e-6})
    assert narrow.parts["lower"]["confirmed"] == narrow.parts["upper"]["confirmed"] == 0
    assert narrow.parts["lower"]["refuted"] > len(POINTS) // 2
    for place in ids:
        for part, witness in narrow.witnesses(place):
            new = [{1: 0, 4: 1, None: None}[label] for label in witness["new"]] if case.rule else witness["new"]
            score = leads(case.refit(dict(zip(witness["row"], new, strict=True)))[1])[place]
            assert len(witness) <= BUDGET
            assert score < lower[place] + 1e-6 if part == "lower" else score > upper[place] - 1e-6


def test_a_float_certifier_is_refuted_on_just_the_ties_that_it_gets_wrong():
    """One wrong label takes the mean to exactly the threshold, which is the other decision."""
    X, wrong = np.zeros((2, 0)), 0
    for tenths in range(1, 13):
        y, threshold = [0.4, tenths / 10], (tenths + 1) / 20
        floats = plain_numpy.certify(X, y, X[:1], budget=1, delta=0.3, threshold=threshold)
        errors, verdict = verifier.LabelErrors(1, delta=0.3), "robust" if floats.robust[0] else "fragile"
        result = verifier.fit(X, y, task="regression").certify(X[:1], errors, threshold=threshold)
        row, witness = judge_one(result, verdict=verdict, fewest_errors=floats.fewest_errors[0])
        assert row.verdict_outcome == row.fewest_errors_outcome == ("refuted" if floats.robust[0] else "confirmed")
        if floats.robust[0]:
            assert [exact(new) - exact(old) for old, new in witness[["old", "new"]].to_numpy()] == [Fraction(-3, 10)]
            wrong += 1
    assert 0 < wrong < 12


def test_the_printed_algorithms_are_refuted_exactly_where_brute_force_differs():
    wrong_box = theorems.amounts([[1], [2]], [0, 0], [1], budget=1, delta=(0, 1), where=[False, True])
    jobs = [counterexamples.ONE_SIDED, wrong_box, *list(theorems.in_the_papers_setting())[:4]]
    pairs = {
        judged.algorithm_2: [(theorems.printed_range(job), theorems.true_range(job)) for job in jobs],
        judged.algorithm_3: [
            pair
            for job in jobs
            for pair in zip(theorems.printed_box(job), brute_force.tightest_box(job.problem), strict=True)
        ],
    }
    for algorithm, ranges in pairs.items():
        false = sum(said[0] > true[0] or said[1] < true[1] for said, true in ranges)
        tight, counts = sum(said == true for said, true in ranges), judged.tally(map(algorithm, jobs))
        assert list(counts.values()) == [len(ranges), tight, len(ranges) - tight - false, false, 0]
        assert 0 < false < len(ranges)


def thirds(errors, **options):
    """The mean of 1, 0 and 0."""
    model = verifier.fit(np.zeros((3, 0)), [1, 0, 0], task="regression")
    return model.certify(np.zeros((1, 0)), errors, threshold=0, **options)


@pytest.mark.parametrize("errors", [verifier.LabelErrors(0, delta=1), verifier.SpuriousRows(0)], ids=["labels", "rows"])
def test_a_score_that_nothing_moves_is_not_taken_for_its_float(errors):
    result = thirds(errors)
    outcomes = [
        judge_one(result, lower=text)[0].outcome for text in ("0.33333333333333333333", "1/3", "0.33333333333333333334")
    ]
    assert outcomes == ["confirmed", "confirmed", "refuted"]
    assert len(judge_one(result, lower=5)[1]) == 0


def test_an_attained_end_that_is_only_the_computed_score_reaches_nothing():
    bounds = Bounds.unknown(2, searched=True)
    bounds.score[:], bounds.attained[:] = 0.1, [[-1, 0.1], [0.2, 0.2]]
    assert ceilings(bounds, ())[1].tolist() == [[1, -math.inf], [-math.inf, -math.inf]]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "box"},
        {"method": "verdicts"},
        {"arithmetic": "float"},
        {"arithmetic": "interval"},
        {"arithmetic": "interval", "precision": 8},
    ],
    ids=str,
)
def test_the_method_of_the_result_does_not_matter(options):
    result = thirds(verifier.LabelErrors(1, delta=1), **options)
    assert judge_one(result, verdict="fragile", lower=0, upper="2/3", fewest_errors=1)[0].outcome == "confirmed"
    row, witness = judge_one(result, verdict="robust", lower=HAIR)
    assert (row.verdict_outcome, row.lower_outcome, len(witness)) == ("refuted", "refuted", 1)


def test_a_tolerance_moves_the_ends_outward_and_leaves_the_slack():
    result, claims = thirds(verifier.LabelErrors(1, delta=1)), [{"id": 0, "lower": "0.01", "upper": "0.66"}]
    wide, narrow = (verifier.judge(result, claims, tolerance=room).to_frame().iloc[0] for room in ("0.01", "0.009"))
    assert (wide.outcome, narrow.lower_outcome, narrow.upper_outcome) == ("confirmed", "refuted", "confirmed")
    assert wide.lower_slack == pytest.approx(-0.01)


def test_a_count_is_judged_whatever_the_budget():
    model = verifier.fit(np.zeros((7, 0)), [3, 3, 3, -1, -1, -1, -1], task="regression", ridge=0)
    for budget in (0, 1, 4):  # the mean stays above 0 until two of the threes are gone
        result = model.certify(np.zeros((1, 0)), verifier.SpuriousRows(budget), threshold=0)
        found = [judge_one(result, fewest_errors=count) for count in (1, 2, 3, "never")]
        assert [row.outcome for row, _ in found] == ["refuted", "confirmed", "refuted", "refuted"]
        assert [None if witness is None else len(witness) for _, witness in found[:3]] == [None, None, 2]


def test_under_mixed_errors_a_count_is_about_any_mixture():
    model = verifier.fit(np.arange(12), [0] * 6 + [1] * 6)
    result = model.certify([[11]], [verifier.LabelErrors(1), verifier.SpuriousRows(2)])
    assert model.certify([[11]], verifier.LabelErrors(1)).to_frame()["fewest_errors"][0] == 3
    row = judge_one(result, verdict="robust", fewest_errors_lower=4, fewest_errors_upper=3)[0]
    assert (row.verdict_outcome, row.fewest_errors_lower_outcome, row.fewest_errors_upper_outcome) == (
        "confirmed",
        "undecided",
        "undecided",
    )


def test_a_claim_between_the_bound_and_the_search_is_undecided():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 2))
    result = verifier.fit(X, X[:, 0] + random.normal(size=200) > 0).certify(X[:1], verifier.SpuriousRows(10))
    ours = result.to_frame().iloc[0]
    gap = ours.upper - ours.attained_upper
    row, witness = judge_one(result, upper=ours.upper - gap / 2)
    assert (row.outcome, witness) == ("undecided", None)
    assert (row.upper_slack, row.upper_slack_at_most) == pytest.approx((-gap / 2, gap / 2))


def test_coefficients_are_judged_by_name():
    job = counterexamples.ONE_SIDED
    model = engine.fit(job)
    ((lower, upper),) = brute_force.tightest_box(job.problem)
    result, (name,) = model.coefficients(verifier.LabelErrors(**job.errors)), model.coefficient_names
    row = judge_one(result, name, lower=lower, upper=upper - HAIR)[0]
    assert (row.lower_outcome, row.upper_outcome) == ("confirmed", "refuted")


def test_a_kernel_too_large_for_fractions_is_judged_by_enclosures():
    X = np.random.default_rng(0).normal(size=(MOST_EXACT_POINTS + 1, 2))
    result = verifier.fit(X, X[:, 0] > 0, model="kernel-ridge").certify(X[:1], verifier.LabelErrors(2))
    upper = result.to_frame()["upper"][0]
    outcomes = [judge_one(result, upper=upper - less)[0].outcome for less in (0, 1e-14, 1e-6)]
    assert outcomes == ["confirmed", "confirmed", "refuted"]


def test_a_ceiling_that_is_reached_but_not_passed_is_not_refuted():
    claimed, proved = Fraction(1), Fraction(2)
    assert judge_ceiling(claimed, proved, Reached(claimed)) == "undecided"
    assert judge_ceiling(claimed, proved, Reached(claimed, is_passed=True)) == "refuted"
