"""Rounded proofs: the checker against plain fractions, forgeries, and what the writer makes of a result."""

import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import verifier
from baselines.linear import dot
from tests.certificate import prover, rounded
from tests.certificate.oracle import Draft, falsehood, problem_of
from tests.certificate.test_check import put
from verifier.certificate.check import Certificate
from verifier.certificate.checker import inverse
from verifier.certificate.checker.packed import Packed
from verifier.certificate.checker.ridge import ExactInfluence
from verifier.core.ridge.exact_system import ExactSystem

EXAMPLE = Path(__file__).parent / "version2"
EDGES = st.sampled_from([0, 1, -1, 2**31, -(2**31), 2**63 - 1, -(2**63), 2**64]) | st.integers()


@given(st.lists(st.tuples(EDGES, st.lists(EDGES, min_size=3, max_size=3)), max_size=4))
def test_packed_rows_combine_exactly(terms):
    found = Packed([row for _, row in terms], 3).combine([multiple for multiple, _ in terms])
    assert found == [sum(multiple * row[place] for multiple, row in terms) for place in range(3)]


def test_the_leading_bits_are_rounded_down():
    assert Packed([[-1, 0, 2**30, -(2**30)], [0, 1, 0, -1]], 4).leading([2**31, 1]) == [-1, 0, 2**29, -(2**29) - 1]


def test_forgeries_are_rejected(tmp_path):
    """`python -m tests.certificate.rounded` runs 1,000."""
    caught = rounded.rejected(200, tmp_path)
    every_kind = rounded.WITH_THE_ANSWER + rounded.OF_THE_CLAIM + rounded.OF_THE_SETTING
    assert set(caught) == {corrupt.__name__ for corrupt in every_kind}


def test_a_true_claim_is_turned_away_only_at_a_tie(tmp_path):
    accepted = 0
    for draft, _ in filter(None, map(rounded.rounded_certificate, range(30))):
        draft.top["evidence"] = {"inverse": rounded.inverse_for(problem_of(draft), 96)}
        if rounded.rejection_of(draft, tmp_path) is None:
            accepted += 1
        else:
            draft.top["evidence"]["inverse"]["bits"] = 512
            assert "open" in rounded.rejection_of(draft, tmp_path)
    assert accepted >= 15


def crowded(rng, classes):
    """Rows so alike that the leading bits cannot put their gains in order."""
    size = 40

    def column(values):
        return rng.choices(values, k=size)

    def near(centres):
        return [str(Fraction(centre) + Fraction(rng.randrange(-9, 10), 10**9)) for centre in column(centres)]

    train = {"y": column(classes or ["-1", "3", "0.7"]), "u": near([-1, 2]), "v": near([0, 1, 5]), "city": column("pq")}
    train |= {"weight": column(["1", "1", "2/3"]), "branch": column("ns")}
    groups = rng.choice([None, {"column": "branch", "caps": [{"value": "n", "budget": "3"}]}])
    errors = prover.label_errors("5", groups=groups, delta=None if classes else {"low": "-1/2", "high": "2"})
    features, decisions = {"u": None, "city": ["p", "q"], "v": None}, {"id": [], "u": [], "v": [], "city": []}
    question = {"threshold": None} if len(classes or []) > 2 else {}
    model = {"classes": classes, "weight": "weight", "ridge": rng.choice(["0", "1/3"]), "standardize": True}
    draft = prover.as_version_2(
        prover.prove(prover.blank(train, decisions, features, [errors], question=question, **model))
    )
    draft.top["evidence"] = {"inverse": rounded.inverse_for(problem_of(draft), 30)}
    return draft


@pytest.mark.parametrize(("classes", "targets"), [(None, None), (["a", "b"], (-1, 1)), (["a", "b", "c"], (2, 0, -2))])
def test_the_shortcuts_lose_nothing_and_the_radius_is_the_formats(tmp_path, monkeypatch, classes, targets):
    monkeypatch.setattr(inverse, "GRAM_BLOCK", 1)
    for seed in range(4):
        draft = crowded(random.Random(seed), classes)
        certificate, problem = Certificate(draft.write(tmp_path)), problem_of(draft)
        certificate.confirm()
        fit, x = certificate.prover.fit, [1, Fraction(seed, 7), 0, 1, Fraction(-5, 3)]
        quick = certificate.prover.rounded.influence(x)
        w, unit, _ = certificate.prover.rounded.inverse.solve(x)
        products = fit.times(w)
        plain = ExactInfluence(fit, unit, products, [a * b for a, b in zip(fit.masses, products, strict=True)])
        rough, error, step = quick.rough
        assert all(abs(near * step - true) <= error * step for near, true in zip(rough, products, strict=True))
        assert quick.score(targets) == plain.score(targets)
        for side in -1, 1:
            for budget in range(42):
                (least, most), last = quick.enclosures(targets, side, budget)
                assert last == (plain.movement(targets, side, budget),) * 2
                assert least <= last[0] <= most

        given = draft.top["evidence"]["inverse"]
        kept = [j for j in range(5) if j not in [each["column"] for each in given["pinned"]]]
        scales = [Fraction(2) ** exponent for exponent in given["exponents"]]
        factor = [[0] * place + row for place, row in enumerate(given["factor"])]
        sizes = [
            dot(problem.weights, [abs(row[j]) for row in problem.design]) * s for j, s in zip(kept, scales, strict=True)
        ]
        reach = 2 * max(dot([abs(dot(row, other)) for other in factor], sizes) for row in factor)
        allowed = dot(scales, [abs(x[j]) for j in kept]) / 2**30
        assert dot(scales, [abs(x[j] - dot(problem.normal_matrix[j], w) * unit) for j in kept]) <= allowed
        assert quick.radius == allowed * reach * (len(classes) - 1 if classes else 5)


def test_the_example_is_accepted_and_true(tmp_path):
    draft = Draft.read(EXAMPLE)
    assert Certificate(EXAMPLE).confirm()[-1] == "Certificate accepted: 4 claims: 1 robust, 2 fragile, 1 unknown."
    assert falsehood(draft) is None
    draft.top["fingerprint"] = "ab12"
    assert "  The model's fingerprint is 'ab12'" in Certificate(draft.write(tmp_path)).confirm()


UNIT_VECTOR = {"numerators": ["0", "0", "0", "1"], "denominator": "1"}


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        ("version", 1, "'evidence' is not known"),
        ("fingerprint", 1, "must be of type str"),
        ("evidence", {}, "needs the evidence"),
        ("evidence.other", {}, "'other' is not known"),
        ("evidence.inverse.bits", 0, "cannot be 0"),
        ("evidence.inverse.bits", 513, "below 513"),
        ("evidence.inverse.bits", 20, "give or take"),
        ("evidence.inverse.exponents.0", 10**9, "from -2000 to 2000"),
        ("evidence.inverse.exponents.0", -9, "approximate inverse"),
        ("evidence.inverse.factor.3.0", 10**18, "integers"),
        ("evidence.inverse.factor.3.0", 817.5, "integers"),
        ("evidence.inverse.factor.3", [0, 817], "must have 1 integers"),
        ("evidence.inverse.pinned", [{"column": 3, "null": UNIT_VECTOR}] * 2, "must increase"),
        ("proofs.0.rounded", 1, "must be true"),
        ("proofs.0.w", UNIT_VECTOR, "'w' is not known"),
        ("proofs.2", {"rounded": True}, "claim 4, id 'Di': its rounded proof leaves its decision open"),
        ("decisions.1.exact_score", "37/293", "exact_score is given as"),
        ("decisions.1.fewest_errors_lower", 2, "fewer can change it"),
        ("decisions.1.fewest_errors_upper", 0, "cannot be 0"),
        ("decisions.0.fewest_errors_upper", 6, "that many cannot change it"),
        ("decisions.2.fewest_errors_lower", 1, "nothing can be claimed"),
        ("question.threshold.column", "branch", "not a number"),
    ],
    ids=lambda value: str(value)[:28],
)
def test_a_faulty_field_is_named(tmp_path, path, value, complaint):
    draft = Draft.read(EXAMPLE)
    put(draft.top, path, value)
    assert complaint in rounded.rejection_of(draft, tmp_path)


def test_pinned_columns_cannot_hide_what_the_data_does_not_determine(tmp_path):
    train = {"y": ["0", "1", "1", "3"], "u": list("0123"), "v": list("2345")}
    errors = [prover.label_errors("0", delta={"low": "-1", "high": "1"})]
    draft = prover.blank(
        train, {"id": ["a"], "u": ["4"], "v": ["6"]}, {"u": None, "v": None}, errors, classes=None, ridge="0"
    )
    prover.as_version_2(prover.prove(draft)).top.update(proofs=[{"rounded": True}], tolerance="1")
    draft.top["decisions"][0].update(lower=3, upper=4)
    evidence = draft.top["evidence"]["inverse"] = rounded.inverse_for(problem_of(draft), 60)
    assert rounded.rejection_of(draft, tmp_path) is None
    draft.decisions["v"] = ["0"]
    assert "does not determine" in rounded.rejection_of(draft, tmp_path)
    evidence["pinned"][0]["null"]["numerators"] = ["0", "0", "0"]
    assert "must be 0 in just the other" in rounded.rejection_of(draft, tmp_path)
    evidence["pinned"][0]["null"]["numerators"] = ["0", "0", "1"]
    assert "does not have A v = 0" in rounded.rejection_of(draft, tmp_path)


@pytest.mark.parametrize(("width", "complaint"), [(400, "size of the matrix"), (2001, "number of columns")])
def test_an_inverse_that_would_fill_the_memory_is_rejected_unused(tmp_path, width, complaint):
    names = [f"x{column}" for column in range(width)]
    train = {"y": ["no"], **{name: [f"1/{10**990 + column % 4}"] for column, name in enumerate(names)}}
    draft = prover.blank(train, {"id": []}, dict.fromkeys(names), [prover.label_errors("0")], intercept=False)
    factor = [[1] * (width - row) for row in range(width)] if width <= 2000 else []
    evidence = {"pinned": [], "exponents": [2000, *[0] * (width - 1)], "factor": factor, "bits": 9}
    draft.top.update(version=2, evidence={"inverse": evidence}, summary={}, decisions=[], proof_of=[], proofs=[])
    assert complaint in rounded.rejection_of(draft, tmp_path)


@pytest.mark.parametrize("kind", ["two", "several", "amounts", "singular", "scaled", "box"])
def test_ordinary_data_is_written_with_no_exact_solve(tmp_path, monkeypatch, kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(120, 3)) * ([1e-9, 1, 1e12] if kind == "scaled" else 1), columns=list("uvw"))
    X["city"], X["unused"] = rng.choice(list("pqr"), 120), 0.0
    y = X.v + rng.normal(size=120)
    y = y if kind == "amounts" else np.digitize(y, [-1, 0, 1]) if kind == "several" else y > 0
    task = "regression" if kind == "amounts" else "classification"
    model = verifier.fit(X, y, ridge=0 if kind == "singular" else 2, task=task)
    asked = {"epsilon": 0.2} if kind == "amounts" else {"method": "box"} if kind == "box" else {}
    result = model.certify(X[:12], verifier.LabelErrors(3, delta=1 if kind == "amounts" else None), **asked)
    monkeypatch.delattr(ExactSystem, "solve")
    verifier.write_certificate(result, tmp_path)
    top, steps = Draft.read(tmp_path).top, []
    assert top["proofs"] == [{"rounded": True}]
    assert len(top["evidence"]["inverse"]["pinned"]) == 2 * (kind == "singular")
    assert Fraction(top["tolerance"]) <= 1e-9
    lines = Certificate(tmp_path).confirm(lambda *step: steps.append(step), require_all=True)
    assert "{robust} robust, {fragile} fragile, {unknown} unknown".format(**result.summary) in lines[-1]
    assert steps == [(done + 1, len(steps)) for done in range(len(steps))]


def test_only_the_claim_at_a_tie_gets_an_exact_proof(tmp_path):
    model = verifier.fit([[-1], [1], [-2], [2]], [0, 1, 0, 1])
    verifier.write_certificate(model.certify([[0.3], [0], [7]], verifier.LabelErrors(1)), tmp_path)
    top = Draft.read(tmp_path).top
    assert [next(iter(top["proofs"][index])) for index in top["proof_of"]] == ["rounded", "w", "rounded"]
    Certificate(tmp_path).confirm()
