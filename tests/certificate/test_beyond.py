"""Certificates that the product writes under errors beyond labels."""

import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.certificate import prover
from tests.certificate.oracle import Draft, changed_problem, points_of, problem_of, question_of
from tests.certificate.test_writer import APPROVED, LOANS
from verifier.certificate import check


def random_result(rng):
    size, amounts = rng.randint(4, 7), rng.random() < 0.5
    numbers = rng.choice([[0, 1], [-2, 0, 0.1, 1, 3], [Fraction(-1, 3), Fraction(0), Fraction(2, 7)]])

    def column(values, count=size):
        return rng.choices(values, k=count)

    def where():
        return rng.choice([None, np.array(column([True, True, False]))])

    X, new = (pd.DataFrame({name: column(numbers, count) for name in ("u", "label")}) for count in (size, 3))
    if rng.random() < 0.4:
        X["city"], new["city"] = column("pq"), column("ppqqr", 3)
    model = verifier.fit(
        X,
        column([-1, 0, 0.5, 2]) if amounts else ["a", "b", *column("ab", size - 2)],
        task="regression" if amounts else "classification",
        positive=None if amounts else rng.choice("ab"),
        ridge=rng.choice([0, 1, "1/3"]),
        intercept=rng.random() < 0.7,
        standardize=rng.random() < 0.3,
        sample_weight=rng.choice([None, [1, *column([0, 1, 2.5], size - 1)]]),
    )
    if rng.random() < 0.2:
        model = verifier.with_verified(model, {0: 1 if amounts else "b"})
    delta = rng.choice([0.3, (0, "2/3"), (np.array(column([0, -0.5])), np.array(column([0, 0.1])))])
    groups = rng.choice([{}, {"groups": ["n", *column("ns", size - 1)], "group_budgets": {"n": 1}}])
    every = [
        verifier.FeatureErrors(
            dict.fromkeys(rng.choice([["u"], ["u", "label"]]), delta), rng.choice([1, "all"]), where=where()
        ),
        verifier.SpuriousRows(rng.choice([1, 2]), where=where()),
        verifier.MissingRows(rng.choice([1, 3]), weight=rng.choice([1, "1/2"]), fixed=rng.choice([None, {"u": 1}])),
    ]
    errors = rng.sample(every, rng.choice([1, 1, 2, 3]))
    if rng.random() < 0.3:
        errors.append(
            verifier.LabelErrors(rng.choice([1, 2]), where=where(), delta=delta if amounts else None, **groups)
        )
    rng.shuffle(errors)
    subject = rng.choice(["decisions"] * 3 + ["coefficients", "gap"])
    if subject == "coefficients":
        return model.coefficients(errors)
    if subject == "gap":
        return model.gap(new, [True, True, False], [False, False, True], errors)
    return model.certify(new, errors, **({rng.choice(["threshold", "epsilon"]): 0.25} if amounts else {}))


def test_random_witnesses_are_accepted_and_change_the_decision(tmp_path):
    used, verdicts = Counter(), Counter()
    for seed in range(20):
        result = random_result(random.Random(seed))
        verifier.write_certificate(result, tmp_path)
        assert (
            "{fragile} fragile; {robust} called robust".format(**result.summary)
            in check.Certificate(tmp_path).confirm()[-1]
        )
        draft = Draft.read(tmp_path)
        problem = problem_of(draft)
        for claim, index, x in zip(
            draft.top["decisions"], draft.top["proof_of"], points_of(draft, problem), strict=True
        ):
            verdicts[claim["verdict"]] += 1
            if claim["verdict"] == "fragile":
                changes = draft.top["proofs"][index]["changes"]
                after = changed_problem(draft, problem, changes).scores(x, {})
                assert question_of(draft, x).is_changed(problem, problem.scores(x, {}), after), seed
                used.update(entry["kind"] for entry, items in zip(draft.top["errors"], changes, strict=True) if items)
    assert set(used) == {"labels", "features", "removed", "added"}
    assert set(verdicts) == {"robust", "fragile", "unknown"}


def test_the_checker_says_what_it_does_not_vouch_for(tmp_path):
    new = pd.DataFrame({"income": [5, 1.9], "branch": ["north"] * 2})
    result = verifier.fit(LOANS, APPROVED).certify(new, verifier.SpuriousRows(1))
    verifier.write_certificate(result, tmp_path)
    *_, heading, _, unproved, _, robust, fragile, last = check.Certificate(tmp_path).confirm()
    assert (heading, unproved.split(",")[0]) == ("Not vouched for:", "  Robust verdicts")
    assert "called robust, which is NOT VOUCHED FOR" in robust
    assert "an allowed dataset moves it to" in fragile
    assert last.startswith("Certificate accepted in part: 2 claims: 1 fragile; 1 called robust")

    for place, verdict in enumerate(["fragile", "robust"]):
        draft = Draft.read(tmp_path)
        draft.top["decisions"][place]["verdict"] = verdict
        prover.recount(draft)
        with pytest.raises(check.Rejected, match=f"claim {place + 1}"):
            check.Certificate(draft.write(tmp_path / "forged")).confirm()
