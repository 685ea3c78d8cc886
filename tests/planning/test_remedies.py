import numpy as np
import pandas as pd
import pytest

import verifier
from tests.planning.enumeration import Case


def reachable(case):
    """Datasets × points."""
    return np.array([case.outcomes(y) for rows in case.attacks for y in case.relabellings(rows)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("prefer", "best"), [(1, np.max), ("0", np.min)])
def test_the_best_case_is_the_best_over_all_datasets(seed, prefer, best):
    case = Case.drawn("two classes", seed)
    assert verifier.remedy(case.certify(), "best-case", prefer=prefer).tolist() == best(reachable(case), 0).tolist()


@pytest.mark.parametrize(("prefer", "best"), [("higher", np.max), ("Lower", np.min)])
def test_amounts_get_the_preferred_side_or_end(prefer, best):
    case = Case.drawn("threshold", 1)
    sides = verifier.remedy(case.certify(), "best-case", prefer=prefer)
    assert (sides == "above").tolist() == best(reachable(case), 0).tolist()
    case = Case.drawn("epsilon", 1, points=12)
    assert 0 < case.robust().sum() < 12
    expected = np.where(case.robust(), case.actual, best(reachable(case), 0)).astype(float)
    assert verifier.remedy(case.certify(), "best-case", prefer=prefer).tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("kind", ["two classes", "three classes", "epsilon"])
def test_abstaining_keeps_just_the_robust(kind):
    case = Case.drawn(kind, 1, points=12)
    outcome = verifier.remedy(case.certify(), "abstain")
    assert outcome.notna().tolist() == case.robust().tolist()
    assert outcome.dropna().tolist() == pytest.approx(np.array(case.actual, dtype=float)[case.robust()])


def test_unknown_gets_the_benefit_of_the_doubt_unless_there_is_no_decision():
    model = verifier.fit(pd.DataFrame({"c": list("aaabbb")}), ["yes"] * 3 + ["no"] * 3)
    result = model.certify(pd.DataFrame({"c": ["b", "new"]}), verifier.LabelErrors(3), method="box")
    assert result.summary["unknown"] == 2
    assert verifier.remedy(result, "best-case", prefer=" YES").tolist() == ["yes", None]


@pytest.mark.parametrize(
    ("kind", "policy", "prefer", "message"),
    [
        ("two classes", "best-case", None, "what is favourable"),
        ("two classes", "best-case", "higher", "not a class"),
        ("two classes", "abstain", 1, "Leave it out"),
        ("two classes", "guess", None, "abstain or best-case"),
        ("three classes", "best-case", 1, "two classes"),
        ("epsilon", "best-case", 1, "higher or lower"),
    ],
)
def test_refusals(kind, policy, prefer, message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.remedy(Case.drawn(kind, 0).certify(), policy, prefer=prefer)
