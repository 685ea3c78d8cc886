"""One suite over the public interface that holds every arithmetic and both methods to brute force."""

from dataclasses import replace
from fractions import Fraction

from hypothesis import assume, given, note
from hypothesis import strategies as st

import verifier
from baselines import brute_force, engine
from baselines.linear import dot
from baselines.problem import UNDETERMINED, margins, signs
from tests.oracle import contract
from tests.oracle.contract import AUTO, FLOAT, INTERVAL, RATIONAL, Arithmetic
from tests.oracle.generators import AMOUNTS, SEVERAL_CLASSES, TWO_CLASSES, instances

precisions = st.sampled_from([24, 53, 8, 100, 300])


def guaranteed(precision):
    return AUTO, RATIONAL, INTERVAL, Arithmetic("interval", precision)


def hold_to_brute_force(problem, questions, ask, precision):
    expected = brute_force.solve(problem, questions)
    for arithmetic in guaranteed(precision):
        result = ask(**arithmetic.options)
        contract.assert_holds(problem, result, expected, arithmetic)
        for index, question in enumerate(questions[:2]):
            contract.assert_witness(problem, question, result, index)
            if arithmetic.always_decides:
                contract.assert_bounds_are_attained(problem, question, result, index, expected[index])
    assert ask(**FLOAT.options).settings["guaranteed"] is False


def certifier(instance, **fixed):
    model, errors = engine.fit(instance), verifier.LabelErrors(**instance.errors)
    return lambda **options: model.certify(instance.X_new, errors, **instance.rule, **fixed, **options)


def coefficient_finder(instance):
    model, errors = engine.fit(instance), verifier.LabelErrors(**instance.errors)
    return lambda **options: model.coefficients(errors, **options)


@given(instances([TWO_CLASSES]), precisions)
def test_theorem_a1_the_range_is_sound_and_tight_for_two_classes(instance, precision):
    hold_to_brute_force(instance.problem, instance.questions, certifier(instance), precision)


@given(instances([AMOUNTS]), precisions)
def test_theorem_a1_the_range_is_sound_and_tight_for_amounts(instance, precision):
    hold_to_brute_force(instance.problem, instance.questions, certifier(instance), precision)


@given(instances([SEVERAL_CLASSES]), precisions)
def test_several_classes(instance, precision):
    hold_to_brute_force(instance.problem, instance.questions, certifier(instance), precision)


@given(instances([TWO_CLASSES, AMOUNTS], ties=False), precisions)
def test_theorem_a2_the_coefficient_ranges_are_the_tightest_box(instance, precision):
    hold_to_brute_force(instance.problem, signs(instance.problem), coefficient_finder(instance), precision)


def is_regular(problem):
    return len(problem.system.basis) == len(problem.penalties)


@given(instances([TWO_CLASSES, AMOUNTS]), precisions, st.sampled_from([None, "lower", "upper"]))
def test_the_box_method_is_the_tightest_box_and_never_says_fragile(instance, precision, tied_end):
    problem = instance.problem
    boxed = brute_force.solve_with_box(problem, instance.questions)
    if tied_end and boxed[0] != UNDETERMINED and 1e-300 < abs(end := getattr(boxed[0], tied_end)) < 1e300:
        instance = instance.tied_at(end)
        boxed = brute_force.solve_with_box(problem, instance.questions)
    # A singular design has one box for each choice of columns, and any of them will do.
    expected = boxed if is_regular(problem) else brute_force.solve(problem, instance.questions)
    ask = certifier(instance, method="box")
    for arithmetic in guaranteed(precision):
        result = ask(**arithmetic.options)
        note(repr(arithmetic))
        contract.assert_sound(result, expected, arithmetic)
        if arithmetic.always_decides and is_regular(problem):
            contract.assert_complete(result, expected, arithmetic, contract.tolerance(problem))
        assert result.summary["fragile"] == 0
        assert set(result.to_frame()["fewest_errors_status"]) == {"unknown"}
    assert ask(**AUTO.options).summary == ask(**RATIONAL.options).summary
    assert ask(**FLOAT.options).summary["fragile"] == 0


def is_clear_cut(problem, question, gap):
    """Whether every dataset's score stays `gap` from the edge of a change, so that no tie is near."""
    before = problem.scores(question.point, {})
    edge_of = (lambda s: abs(s - before[0])) if question.rule == "epsilon" else (lambda s: s)
    return all(
        abs(edge_of(margin) - question.value) > gap
        for changes in brute_force.datasets(problem)
        for margin in margins(before, problem.scores(question.point, changes))
    )


def condition_number(problem):
    """In the 1-norm, with the columns as given; infinite if the design is singular."""
    if not is_regular(problem):
        return float("inf")
    inverse = [problem.system.solve(unit.point) for unit in signs(problem)]
    return max(sum(map(abs, row)) for row in problem.normal_matrix) * max(sum(map(abs, row)) for row in inverse)


def size_of_scores(problem, question):
    """Bounds every reachable score's terms, before any of them cancel."""
    largest = max(abs(label) for label in (*problem.labels, *(new for row in problem.alternatives for new in row), 1))
    w = problem.system.solve(question.point)
    return largest * (
        1
        + sum(
            dot(map(abs, column), [abs(c)] * len(column)) for column, c in zip(problem.weighted_columns, w, strict=True)
        )
    )


@given(instances(extreme=False, ties=False), st.sampled_from(["exact", "exact", "box"]))
def test_intervals_and_floats_give_the_whole_answer_on_well_conditioned_data_away_from_ties(instance, method):
    problem, question = instance.problem, instance.questions[0]
    assume(condition_number(problem) < 10**6 and not (method == "box" and problem.has_several_classes))
    gap = size_of_scores(problem, question) / 10**6
    expected = (brute_force.solve if method == "exact" else brute_force.solve_with_box)(problem, [question])
    assume(is_clear_cut(problem, question, gap) and (method == "exact" or is_box_clear_cut(question, *expected, gap)))
    ask = certifier(replace(instance, X_new=instance.X_new[:1]), method=method)
    for arithmetic in (INTERVAL, Arithmetic("interval", 80), FLOAT):
        note(repr(arithmetic))
        contract.assert_complete(ask(**arithmetic.options), expected, arithmetic, gap)


def is_box_clear_cut(question, boxed, gap):
    ends = [abs(end - boxed.score) if question.rule == "epsilon" else end for end in (boxed.lower, boxed.upper)]
    return all(abs(end - question.value) > gap for end in ends)


@given(instances(extreme=True))
def test_enough_precision_decides_whatever_is_not_an_exact_tie(instance):
    problem, question = instance.problem, instance.questions[0]
    assume(problem.determines(question.point) and is_clear_cut(problem, question, 0))
    (expected,) = brute_force.solve(problem, [question])
    ask = certifier(replace(instance, X_new=instance.X_new[:1]))
    attempts = (engine.answers(ask(arithmetic="interval", precision=2**power))[0] for power in range(6, 15, 2))
    found = next(answer for answer in attempts if answer.fewest_errors_status != "unknown")
    assert (found.verdict, found.decision, found.fewest_errors) == (
        expected.verdict,
        expected.decision,
        expected.fewest_errors,
    )


@given(instances([TWO_CLASSES, AMOUNTS], extreme=False))
def test_fractions_are_taken_as_they_are(instance):
    def thirds(table):
        return [[Fraction(repr(value)) / 3 for value in row] for row in table]

    instance = replace(instance, X=thirds(instance.X), X_new=thirds(instance.X_new))
    expected = brute_force.solve(instance.problem, instance.questions)
    contract.assert_holds(instance.problem, engine.certify(instance, arithmetic="rational"), expected, RATIONAL)
