"""Fixed effects that have a column each: against brute force, with one-row groups, and where no bound is found."""

import json

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.fixed_effects.instances import Dummies, Panel, assert_true_of_removals
from tests.fixed_effects.test_brute_force import TIMES
from verifier.core.ridge.fixed_effects import column_solver, lone_rows

SPURIOUS = verifier.SpuriousRows


@pytest.mark.parametrize("seed", range(3 * TIMES))
@pytest.mark.parametrize("many_groups", [1, 128])
def test_spurious_rows(seed, many_groups, monkeypatch):
    monkeypatch.setattr(column_solver, "_has_many_groups", lambda _: many_groups == 1)
    monkeypatch.setattr(column_solver, "_MANY_GROUPS", many_groups)
    monkeypatch.setattr(column_solver, "_MOST_GENERAL_COLUMNS", 400 * (seed % 2))
    panel = Panel.random(seed, sizes=[[1, 2, 3, 6], [2, 4, 4]][seed % 4 == 0], columns=1, has_columns=True)
    arithmetic = "auto" if seed % 3 == 1 else "interval"
    assert_true_of_removals(panel, panel.fit(), SPURIOUS(2), panel.removals(2), arithmetic=arithmetic)


@pytest.mark.parametrize("seed", range(TIMES))
@pytest.mark.parametrize("form", ["absorbed", "category", "dummies"])
def test_a_rare_flag_across_small_groups(form, seed, monkeypatch):
    monkeypatch.setattr(column_solver, "_has_many_groups", lambda _: True)
    monkeypatch.setattr(column_solver, "_MANY_GROUPS", 1)
    monkeypatch.setattr(column_solver, "_MOST_GENERAL_COLUMNS", 0)
    random = np.random.default_rng(seed)
    given = Panel.random(seed + 1, sizes=random.permutation([1, 2, 3, 7, 8]), columns=2)
    table = given.table.assign(x1=1.0 * (random.permutation(21) < [2, 1, 3][seed % 3]))
    cases = given.cases.assign(x1=random.choice([0, 0, 1, 0.5], 5))
    panel = (Dummies if form == "dummies" else Panel)(
        table, given.labels, given.weights, cases, 0, False, form == "category"
    )
    budget = 1 + seed % 2
    found = assert_true_of_removals(panel, panel.fit(), SPURIOUS(budget), panel.removals(budget), arithmetic="interval")
    assert seed or any(np.isfinite(record.upper) for record, *_ in found)


def firms(seed=0, sizes=(40, 50, 60)):
    random = np.random.default_rng(seed)
    firm = np.repeat([f"f{place}" for place in range(len(sizes))], sizes)
    table = pd.DataFrame({"firm": firm, "kind": random.choice(["a", "b"], len(firm))})
    table[["x", "z", "w"]] = random.normal(size=(len(firm), 3)).round(2)
    return table, random.normal(table["x"] + table["z"] / 3).round(2)


def least_squares(table, labels, form="category", **options):
    if form == "dummies":  # without one for the first firm
        table = pd.get_dummies(table, columns=["firm"], drop_first=True, dtype=float)
    absorb = {"absorbed": "firm", "beside absorbed": "kind"}.get(form)
    return verifier.fit(table, labels, task="regression", ridge=0, absorb=absorb, **options)


FORMS = ["category", "dummies", "absorbed", "beside absorbed"]
MIXED = [verifier.LabelErrors(1, delta=1), verifier.FeatureErrors({"w": 0.1}, 2), SPURIOUS(2)]


@pytest.mark.parametrize(
    ("form", "errors"), [*((form, SPURIOUS(4)) for form in FORMS), ("category", MIXED), ("dummies", MIXED)]
)
def test_a_one_row_group_changes_no_verdict_about_other_coefficients(form, errors):
    (table, labels), name = firms(), "z last" if form == "category" else "a first"
    labels = (
        labels - 0.9 * np.polyfit(table["w"], labels - table["x"] - table["z"] / 3, 1)[0] * table["w"].to_numpy()
    ).round(2)
    more = pd.concat([table[:1].assign(firm=name, x=9.0), table]), np.append(50, labels)
    before, after = (
        least_squares(*data, form).coefficients(errors, only=["x", "z", "w"]).to_frame()
        for data in ((table, labels), more)
    )
    assert after["verdict"].tolist() == before["verdict"].tolist() == ["robust", "robust", "fragile"]
    for end in ("lower", "upper"):
        assert after[end].tolist() == pytest.approx(before[end].tolist(), abs=2e-3)


@pytest.mark.parametrize("form", FORMS)
def test_a_slope_stays_provable_when_groups_can_be_emptied(form):
    table, labels = firms(sizes=[2, 3, 3, 4] * 8 + [60])
    record = least_squares(table, labels, form).coefficients(SPURIOUS(4), only=["x"]).to_frame().iloc[0]
    assert record.verdict == "robust"
    assert record.upper - record.lower < 2 * (record.attained_upper - record.attained_lower)


@pytest.mark.parametrize(("form", "size"), [("category", 1), ("dummies", 2), ("absorbed", 2), ("beside absorbed", 1)])
def test_a_decision_whose_own_group_can_be_emptied_is_not_robust(form, size):
    table, labels = firms(sizes=[size, 50, 60])
    model = least_squares(table, labels, form)
    cases = (
        pd.get_dummies(table, columns=["firm"], drop_first=True, dtype=float) if form == "dummies" else table
    ).iloc[[0, -1]]
    cases = cases.assign(x=3.0)
    own, other = model.certify(cases, SPURIOUS(2), epsilon=100).to_frame().itertuples()
    assert (own.verdict, own.lower, own.upper, other.verdict) == ("unknown", -np.inf, np.inf, "robust")
    assert own.fewest_errors_lower == size
    rows = "the one training row" if size == 1 else "the 2 training rows"
    assert form == "dummies" or f"removing {rows} where 'firm' is 'f0' leaves it undetermined" in own.reason
    assert model.certify(cases, SPURIOUS(2), epsilon=1e-3).verdicts == ["fragile"] * 2


def test_a_row_is_not_lone_if_errors_can_join_it_or_the_guess_is_wrong(monkeypatch):
    def found(errors):
        model = least_squares(*firms(sizes=[1, 2, 20]))
        solver = verifier.api.result.answer_of(model.coefficients(errors, only=["x"], arithmetic="interval")).solver
        return lone_rows.LoneRows(solver.table).rows.tolist()

    assert found([SPURIOUS(1), verifier.MissingRows(1, fixed={"firm": "f2"})]) == [0]
    assert found([SPURIOUS(1), verifier.MissingRows(1)]) == []
    monkeypatch.setattr(lone_rows, "_NEARLY_ONE", -1)
    assert found(SPURIOUS(1)) == [0]


def test_the_level_that_stops_the_bound_is_named():
    table, labels = firms(sizes=[50, 60, 2])
    result = least_squares(table, labels).coefficients([SPURIOUS(2), verifier.LabelErrors(1, delta=1)], only=["x"])
    assert "most rests on the 2 training rows where 'firm' is 'f2'" in result.to_frame()["reason"][0]


@pytest.mark.parametrize("form", ["category", "absorbed"])
def test_the_rows_that_stop_the_bound_are_named_unless_anonymous(form, tmp_path):
    table, labels = firms()
    table["rare"] = np.where(np.isin(np.arange(len(table)), [7, 90]), table["x"], 0)
    model = least_squares(table, labels, form, ids=[f"id{row}" for row in range(len(table))])
    result = model.coefficients(SPURIOUS(3), only=["x"], arithmetic="interval")
    (reason,) = result.to_frame()["reason"]
    assert "training rows id7 and id90," in reason.replace("id90 and id7", "id7 and id90")
    assert reason.endswith("lower the budget to 1")
    verifier.write_report(result, tmp_path / "page.html", anonymous=True)
    assert "id90" not in (tmp_path / "page.html").read_text("utf-8")
    if form == "category":
        verifier.write_certificate(model.coefficients(SPURIOUS(3)), tmp_path / "proof", anonymous=True)
        claims = json.loads((tmp_path / "proof/certificate.json").read_bytes())["decisions"]
        assert "no range is proved" in [claim["reason"] for claim in claims]
        assert "id90" not in str(claims)


def test_nightlights(real_data):
    table = pd.read_csv(real_data / "studies/nightlights.csv.gz")
    options = {"task": "regression", "ridge": 0, "categorical": ["year", "countrycode"]}
    model = verifier.fit(table.drop(columns="lngdp14"), table["lngdp14"], **options)
    assert model.coefficients(SPURIOUS(28), only=["lndn13_fiw"]).verdicts == ["robust"]
