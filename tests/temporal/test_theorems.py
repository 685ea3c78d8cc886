"""The shipped predicates against the corrected theorems, and against the Z3 encoding that proves them."""

from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import verifier
from proofs import temporal_model as model
from proofs.temporal_model import Example, SymbolicPanel
from tests.temporal.panels import panel_of

PASSES = "necessary conditions hold"
symbolic = cache(SymbolicPanel)


@st.composite
def examples(draw, times=(2, 3, 4)):
    people, given, truth, sets = draw(st.sampled_from([1, 4])), [], [], []
    for _ in range(draw(st.sampled_from(times))):
        sets.append(draw(st.sampled_from(["abc", "ab", "a", "bc"])))
        for column, letters in ((given, sets[-1]), (truth, draw(st.sampled_from([sets[-1], sets[-1], "abc"])))):
            column.append("".join(draw(st.sampled_from(letters)) for _ in range(people)))
    return Example(given, truth, sets, Fraction(draw(st.integers(0, 4)), 4))


def shipped(example, first=0, last=None):
    times = range(len(example.given))[first:last]
    rows = [(i, t, *cell) for t in times for i, cell in enumerate(zip(example.given[t], example.truth[t], strict=True))]
    return verifier.fairness(panel_of(rows), {t: list(example.label_sets[t]) for t in times}, example.pi)


@given(examples())
def test_the_predicates_are_the_ones_that_z3_reasons_about(example):
    panel = symbolic(len(example.given[0]), len(example.given), "abc")
    frame, found = panel.frame, shipped(example)
    complete, reliable = found.evidence.completeness, found.evidence.reliability
    verdicts = [
        (frame.well_formed, "holds"),
        (frame.complete(), complete.verdict),
        (panel.complete_as_printed(), complete.evidence.end_sets_verdict),
        (frame.reliable(), reliable.verdict),
        (frame.reliable_throughout(), reliable.evidence.every_pair_verdict),
        (frame.passes(), found.verdict.replace(PASSES, "holds")),
    ]
    rate, *values = panel.evaluate(example, [frame.change_rate(), *(term for term, _ in verdicts)])
    assert rate.as_fraction() == reliable.change_rate
    assert ["holds" if value else "fails" for value in values] == [verdict for _, verdict in verdicts]


@given(examples())
def test_theorem_1(example):
    found = shipped(example)
    within = found.evidence.reliability.change_rate < example.pi
    assert (found.verdict == PASSES) == (within and found.evidence.completeness.verdict == "holds")


@given(examples(times=(3, 4)))
def test_theorem_2(example):
    before, after = (shipped(example, *span).evidence.reliability.evidence.end_points for span in ((0, 2), (1, None)))
    reliable = shipped(example).evidence.reliability.verdict == "holds"
    within = before.change_rate + after.change_rate < example.pi
    assert reliable or not within
    assert not reliable or abs(before.change_rate - after.change_rate) < example.pi
    assert before.drift * after.drift < 0 or reliable == within


@pytest.mark.parametrize(
    ("statement", "times", "verdicts"),
    [
        (model.theorem_1_if_with_sufficient_conditions, 2, ("fails", "holds")),
        (model.theorem_2_if, 3, ("holds", "fails")),
        (model.theorem_2_only_if, 3, ("holds", "holds")),
    ],
)
def test_z3s_counterexamples_are_real_panels(statement, times, verdicts):
    panel = symbolic(4, times)
    evidence = shipped(panel.refute(statement(panel.frame))).evidence
    assert (evidence.completeness.verdict, evidence.reliability.verdict) == verdicts
    assert model.disprove(statement) is not None
