"""Certificates that the product writes under errors beyond labels."""

import itertools
import os
import random
import re
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.certificate import prover, row_forgeries
from tests.certificate.oracle import Draft, changed_problem, points_of, problem_of, question_of
from tests.certificate.test_writer import APPROVED, LOANS
from verifier.certificate import check
from verifier.certificate.assembly import has_unknown_checker

FORGERIES = 1000 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 20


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
        assert "{fragile} fragile".format(**result.summary) in check.Certificate(tmp_path).confirm()[-1]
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


@pytest.mark.parametrize("kind", row_forgeries.KINDS)
def test_false_claims_are_rejected_however_near_they_are_to_true(tmp_path, kind):
    causes = "is not shown to change|too large for" if kind == "near" else "its bound does not show|more than its drift"
    accepted = []
    forgeries = itertools.islice(row_forgeries.forgeries(kind, tmp_path / "honest"), FORGERIES)
    for place, (name, false, true) in enumerate(forgeries):
        assert re.search(causes, last_line(false, tmp_path / "false")), name
        if place % 10 == 0:
            accepted.append(last_line(true, tmp_path / "true").startswith("Certificate accepted"))
    assert len(accepted) == FORGERIES // 10
    assert sum(accepted) >= len(accepted) * (0.5 if kind == "near" else 1)  # large changes need an exact refit


def last_line(draft, folder):
    try:
        return check.Certificate(draft.write(folder)).confirm(require_all=True)[-1]
    except check.Rejected as rejection:
        return f"REJECTED: {rejection}"


def example(folder, threshold):
    """That of docs/reference/certificate-rows.md. The least score is 2.1."""
    model = verifier.fit(pd.DataFrame({"x": [1, 2, 3]}), [1, 3, 2], task="regression", ridge=1, intercept=False)
    result = model.certify(pd.DataFrame({"x": [3]}), verifier.SpuriousRows(1), threshold=threshold)
    verifier.write_certificate(result, folder)
    return Draft.read(folder)


def test_the_example_on_the_formats_page(tmp_path):
    draft = example(tmp_path, 1.8)
    draft.top["scope"] = "verdicts"
    draft.top["evidence"] = {
        "inverse": {"pinned": [], "exponents": [-12], "factor": [[1058]], "bits": 64},
        "movement": {"fit": {"numerators": ["d"], "denominator": "f"}, "drift": "1.17"},
    }
    *_, claim, last = check.Certificate(draft.write(tmp_path)).confirm(require_all=True)
    assert claim == "  id '0': robust: decision 'above', score 2.6, never below 1.851468"
    assert last == "Certificate accepted in part: 1 claim: 1 robust, 0 fragile, 0 unknown. Every verdict is proved."
    draft.top["evidence"]["movement"]["drift"] = "1.16"
    with pytest.raises(check.Rejected, match="more than its drift"):
        check.Certificate(draft.write(tmp_path)).confirm()


def test_a_robust_verdict_beyond_the_checkers_bound_is_not_vouched_for(tmp_path):
    draft = example(tmp_path, 1.88)
    assert (draft.top["summary"]["robust"], draft.top["proofs"]) == (1, [{"rounded": True}])
    *_, claim, last = check.Certificate(tmp_path).confirm()
    assert "called robust, which is NOT VOUCHED FOR" in claim
    assert last.endswith("1 called robust and 0 unknown are NOT VOUCHED FOR.")
    with pytest.raises(check.Rejected, match="1 verdict is not vouched for"):
        check.Certificate(tmp_path).confirm(require_all=True)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda top: top["evidence"].pop("movement"), "needs the evidence 'movement'"),
        (lambda top: top["evidence"].pop("inverse"), "needs the evidence 'inverse'"),
        (lambda top: top["evidence"]["movement"].update(drift="0"), "more than its drift"),
        (lambda top: top["evidence"]["movement"].update(drift="-2"), "more than its drift"),
        (lambda top: top["evidence"]["movement"]["fit"].update(numerators=["f" * 5000]), "past the format's limit"),
        (lambda top: top["proofs"][0].update(bounded=False), "bounded must be true"),
        (lambda top: top["proofs"][0].update(changes=[[]]), "'changes' is not known here"),
        (lambda top: top["decisions"][0].update(verdict="fragile"), "for robust claims, and no others"),
    ],
)
def test_a_malformed_bound_is_rejected(tmp_path, spoil, complaint):
    draft = example(tmp_path, 1)
    spoil(draft.top)
    with pytest.raises(check.Rejected, match=complaint):
        check.Certificate(draft.write(tmp_path)).confirm()


@pytest.mark.parametrize(
    ("errors", "complaint"),
    [
        ({"kind": "features", "where": [], "shifts": {"x": {"low": "0", "high": "1e-9"}}}, "noisy column is collinear"),
        (
            {
                "kind": "added",
                "weight": "1e-9",
                "label": {"values": ["0"]},
                "domain": {"x": {"values": ["1"]}, "twin": {"values": ["1", "2"]}},
            },
            "may separate collinear columns",
        ),
    ],
)
def test_errors_that_could_separate_collinear_columns_have_no_bound(tmp_path, errors, complaint):
    X = pd.DataFrame({"x": [1, 2, 3, 4] * 5, "twin": [1, 2, 3, 4] * 5})
    model = verifier.fit(X, [1, 3, 2, 5] * 5, task="regression", ridge=0)
    verifier.write_certificate(model.certify(X[:1], verifier.SpuriousRows(1), threshold=-100), tmp_path)
    assert check.Certificate(tmp_path).confirm(require_all=True)
    draft = Draft.read(tmp_path)
    draft.top["errors"].append({"budget": "1", "count": 1, **errors})
    with pytest.raises(check.Rejected, match=complaint):
        check.Certificate(draft.write(tmp_path)).confirm()


def test_every_verdict_under_all_four_errors_is_vouched_for_by_the_folders_own_parts(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"u": rng.normal(size=300).round(2), "city": rng.choice(["p", "q"], 300)})
    model = verifier.fit(X, X.u + rng.normal(size=300) / 2 > 0)
    errors = [verifier.LabelErrors(2), verifier.FeatureErrors({"u": 0.01}), verifier.SpuriousRows(2)]
    new = pd.DataFrame({"u": np.arange(-200, 201) / 100, "city": "p"})
    nearest = np.abs(model.certify(new, verifier.LabelErrors(0)).to_frame().score.to_numpy()).argmin()
    result = model.certify(new.iloc[[0, nearest, -1]], [*errors, verifier.MissingRows(2)])
    verifier.write_certificate(result, tmp_path, anonymous=True)
    assert "2 robust, 1 fragile" in check.Certificate(tmp_path).confirm(require_all=True)[-1]
    assert [sorted(proof) for proof in Draft.read(tmp_path).top["proofs"]] == [
        ["bounded", "rounded"],
        ["changes", "near", "rounded"],
    ]
    assert not has_unknown_checker(tmp_path)


def test_a_verdict_cannot_be_swapped(tmp_path):
    new = pd.DataFrame({"income": [5, 1.9], "branch": ["north"] * 2})
    verifier.write_certificate(verifier.fit(LOANS, APPROVED).certify(new, verifier.SpuriousRows(1)), tmp_path)
    assert "an allowed dataset moves it to" in check.Certificate(tmp_path).confirm()[-2]
    for place, verdict in enumerate(["fragile", "robust"]):
        draft = Draft.read(tmp_path)
        draft.top["decisions"][place]["verdict"] = verdict
        prover.recount(draft)
        with pytest.raises(check.Rejected, match=f"claim {place + 1}"):
            check.Certificate(draft.write(tmp_path / "forged")).confirm()
