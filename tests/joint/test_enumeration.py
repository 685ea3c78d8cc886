"""`together` and `parity` against every dataset, refitted in fractions."""

import os
import random
from collections import Counter
from fractions import Fraction

import pytest

from baselines import joint
from baselines.instances import Instance
from baselines.joint import ParityAnswer
from baselines.joint_crosscheck import case_of_instance, judge, random_case, signed

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"


def judgements(case):
    """Amounts may do more between the ends of their intervals than at them, so there the oracle may fall short."""
    assert list(case.witnessed()) == [], case.name
    outcomes = list(map(case.job.outcome, joint.datasets(case.job.problem)))
    answers = {"together": max(each.changed for each in outcomes)}
    if case.parity is not None:
        answers["parity"] = ParityAnswer.of(case.job, outcomes)
        if case.job.problem.classes and case.parity.verdict != "unknown":
            assert (case.parity.verdict == "fragile") == (answers["parity"].fewest_errors is not None), case.name
    for question, answer in answers.items():
        outcome, remark = judge(case.figures(question), signed(answer), may_err=not case.job.problem.classes)
        assert outcome != "differ", f"{case.name}: {remark}"
        yield question, outcome


def test_small_instances_are_exact():
    seen = Counter()
    for case in filter(None, map(random_case, range(600 if THOROUGH else 70))):
        for question, _ in judgements(case):
            assert all(attained == proved for attained, proved in case.figures(question).values()), case.name
        seen.update(["jobs", case.parity and case.parity.verdict, min(case.together.attained, 2)])
    assert seen["jobs"] >= (500 if THOROUGH else 55)
    assert min(seen[kind] for kind in ("robust", "fragile", 0, 1, 2)) >= 3


def larger_case(seed):
    """Two or three flips among a dozen rows, and enough decisions near the threshold that they compete."""
    source = random.Random(seed)
    X, points = ([[source.randint(-4, 4) for _ in range(3)] for _ in range(count)] for count in (11, 14))
    X += X[:2]
    y = [0, 1, *source.choices([0, 1], k=9), 0, 1]
    errors = {"budget": source.choice([2, 2, 3]), "direction": source.choice(["both", "both", "promote"])}
    if seed % 3 == 0:
        errors |= {
            "groups": ["a", "b", *source.choices("abc", k=11)],
            "group_budgets": {"a": 1, "b": source.choice([0, 2])},
        }
    instance = Instance(X, y, points, {"ridge": 2}, errors, {"threshold": source.choice([0, -0.4])})
    groups = [[place < 8 for place in range(14)], [place > 6 for place in range(14)]]
    return case_of_instance(
        f"seed {seed}", instance, groups, source.choice([Fraction(1, 3), Fraction(4, 5), Fraction(3)])
    )


@pytest.mark.usefixtures("no_enumeration")
@pytest.mark.parametrize(("make", "count"), [(random_case, 16), (larger_case, 4)])
def test_the_bound_and_the_search_enclose_the_truth(make, count):
    cases = list(filter(None, map(make, range(count * (20 if THOROUGH else 1)))))
    seen = Counter(outcome for case in cases for _, outcome in judgements(case))
    assert all(case.together.proof.cut or not case.together.summary["fragile"] for case in cases)
    assert seen["agree"] >= 2
    assert sum(case.together.upper for case in cases) < sum(case.together.summary["fragile"] for case in cases)
