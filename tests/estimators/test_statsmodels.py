"""`from_statsmodels`, against statsmodels' own predictions and refits."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf

import verifier
from verifier.adapters.statsmodels.expressions import Expression

ONE_LABEL = verifier.LabelErrors(1, delta=1)


def people(count, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": random.normal(size=count), "z": random.uniform(1, 3, count)}).round(2)
    frame["g"], frame["w"] = np.resize(["a", "b", "c"], count), random.integers(1, 4, count)
    frame["y"] = (6 + frame["x"] + random.normal(size=count)).round(2)
    frame["hired"] = (frame["x"] + 2 * random.normal(size=count) > 0).astype(int)
    return frame.set_index(pd.Index([f"p{row}" for row in range(count)]))


TRAIN, NEW = people(40), people(6, seed=1).drop(columns=["y", "hired"])


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)


def model_of(formula, data=TRAIN, **options):
    return verifier.from_statsmodels(smf.ols(formula, data).fit(), **options)


def scores(model, rows):
    return model.certify(rows, ONE_LABEL, threshold=6).to_frame()["score"].tolist()


@pytest.mark.parametrize("formula", ["y ~ x * g + np.log(z)", "y ~ 0 + C(g) + center(x) + I(x**2)", "y ~ 1"])
def test_a_formula_gives_the_scores_and_the_coefficients_of_statsmodels(engine, formula):
    results = smf.wls(formula, TRAIN, weights=TRAIN["w"]).fit()
    model = verifier.from_statsmodels(results)
    assert scores(model, NEW) == pytest.approx(results.predict(NEW).tolist())
    assert scores(model, NEW.iloc[0]) == scores(model, NEW.iloc[0].to_dict()) == scores(model, NEW[:1])
    found = model.coefficients(ONE_LABEL).to_frame().set_index("id")["score"]
    assert found.to_dict() == pytest.approx(results.params.rename({"Intercept": "(intercept)"}).to_dict())


@pytest.mark.parametrize("prepend", [True, False])
@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_a_column_of_ones_is_the_intercept_and_new_rows_may_lack_it(prepend, form):
    train, new = (sm.add_constant(form(each[["x", "z"]]), prepend=prepend) for each in (TRAIN, NEW))
    results = sm.OLS(TRAIN["y"], train).fit()
    model = verifier.from_statsmodels(results)
    assert model.coefficient_names == ("(intercept)", *(name for name in results.params.index if name != "const"))
    assert scores(model, new) == scores(model, form(NEW[["x", "z"]])) == pytest.approx(list(results.predict(new)))
    with pytest.raises(verifier.InputError, match="'const' is 2, but it is 1 in every training row"):
        scores(model, 2 * new)


def test_the_range_under_label_errors_is_that_of_every_refit():
    fit = lambda data: smf.wls("y ~ x + g", data, weights=data["w"]).fit()  # noqa: E731
    train = TRAIN[:9]
    refits = [fit(train.assign(y=train["y"] + step)).predict(NEW) for step in np.vstack([np.eye(9), -np.eye(9)])]
    found = verifier.from_statsmodels(fit(train)).certify(NEW, ONE_LABEL, epsilon=1).to_frame()
    assert found["lower"].tolist() == pytest.approx(np.min(refits, axis=0))
    assert found["upper"].tolist() == pytest.approx(np.max(refits, axis=0))


def test_the_rows_that_overturn_a_coefficient_do_so_in_statsmodels():
    train, formula = TRAIN[:12].assign(x=lambda frame: frame["x"].mask(frame.index == "p2")), "y ~ x + np.log(z)"
    sign = lambda gone: np.sign(smf.ols(formula, train.drop(list(gone))).fit().params["x"])  # noqa: E731
    result = model_of(formula, train).coefficients(verifier.SpuriousRows(6))
    gone = result.witness(1)["id"]
    assert sign(gone) != sign([])
    assert result.to_frame()["fewest_errors_lower"][1] > 1
    assert {sign([row]) for row in train.index} == {sign([])}
    assert "statsmodels left out 1 row with a missing value." in result.notes


def test_rows_of_an_array_keep_their_positions_when_some_are_dropped():
    results = sm.OLS([np.nan, 1, 1, 1, 9], np.ones(5), missing="drop").fit()
    result = verifier.from_statsmodels(results).certify([[1]], verifier.SpuriousRows(1), threshold=2)
    assert result.witness(0)["id"].tolist() == ["4"]


def test_a_logit_is_refitted_on_its_witnesses():
    fit = lambda data: smf.logit("hired ~ x + z", data).fit(disp=0)  # noqa: E731
    before = fit(TRAIN).predict(NEW)
    result = verifier.from_statsmodels(fit(TRAIN)).certify(NEW, verifier.LabelErrors(1))
    found = result.to_frame()
    assert found["probability"].tolist() == pytest.approx(before.tolist())
    assert {"robust", "fragile"} <= set(found["verdict"])
    for place in np.flatnonzero(found["verdict"] == "fragile"):
        flipped = TRAIN.assign(hired=(TRAIN["hired"] + TRAIN.index.isin(result.witness(place)["id"])) % 2)
        assert (fit(flipped).predict(NEW).iloc[place] > 0.5) != (before.iloc[place] > 0.5)


@pytest.mark.filterwarnings("ignore")
def test_collinear_columns_leave_their_coefficients_unknown_though_statsmodels_prints_them():
    found = model_of("y ~ z + x + I(2 * x)").coefficients(ONE_LABEL).to_frame()
    assert found["score"].isna().tolist() == [False, False, True, True]


def test_a_sign_that_statsmodels_gives_otherwise_is_unknown():
    results = sm.OLS(TRAIN["y"], sm.add_constant(TRAIN[["x"]])).fit()
    tiny = sm.OLS([1, 1, 1 + 1e-9, 1 + 1e-9], sm.add_constant([0, 0, 1, 1])).fit()
    tiny.params[1] *= -1
    found = verifier.from_statsmodels(tiny).coefficients(verifier.LabelErrors(0, delta=1)).to_frame()
    assert found["verdict"].tolist() == ["robust", "unknown"]
    results.model.endog = results.model.endog + np.eye(40)[0]
    with pytest.raises(verifier.InputError, match=r"differs from the exact fit's .* changed after the fit"):
        verifier.from_statsmodels(results)


def emptied(results):
    results.remove_data()
    return results


X, Y, HIRED = sm.add_constant(TRAIN[["x", "z"]]), TRAIN["y"], TRAIN["hired"]
REFUSED = {
    "has not been fitted": lambda: sm.OLS(Y, X),
    "int is not supported": lambda: 3,
    "Probit is not supported": lambda: sm.Probit(HIRED, X).fit(disp=0),
    "GLM is not supported.*fit a Logit": lambda: sm.GLM(HIRED, X, sm.families.Binomial()).fit(),
    "OLS comes from fit_regularized": lambda: sm.OLS(Y, X).fit_regularized(alpha=1e-9, L1_wt=0),
    "WLS comes from fit_regularized": lambda: sm.WLS(Y, X).fit_regularized(alpha=1e-9, refit=True),
    "Logit comes from fit_regularized": lambda: sm.Logit(HIRED, X).fit_regularized(alpha=1e-9, disp=0),
    "under constraints": lambda: sm.Logit(HIRED, X).fit_constrained("z = 0", disp=0),
    "has an offset": lambda: sm.Logit(HIRED, X, offset=TRAIN["w"] / 10).fit(disp=0),
    "0.5 is a share": lambda: sm.Logit(HIRED / 2, X).fit(disp=0),
    "holds no training data": lambda: emptied(sm.OLS(Y, X).fit()),
    "2 columns of labels": lambda: sm.OLS(TRAIN[["y", "w"]], X).fit(),
    "same name": lambda: sm.OLS(Y, X.set_axis(["const", "x", "x"], axis=1)).fit(),
    "the optimizer nm stopped early": lambda: sm.Logit(HIRED, X).fit(method="nm", maxiter=2, disp=0),
    "the term 'y.shift.1.' is made from the labels": lambda: smf.ols("y ~ y.shift(1)", TRAIN).fit(),
    "the left side 'standardize.y.' may make": lambda: smf.ols("standardize(y) ~ x", TRAIN).fit(),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("message", REFUSED)
def test_what_no_verdict_covers_is_refused(message):
    with pytest.raises(verifier.InputError, match=message):
        verifier.from_statsmodels(REFUSED[message]())


def test_what_is_held_fixed_and_the_scale_of_the_label_are_stated():
    notes = model_of("np.log(y) ~ y.shift(1)", hold_fixed=True).coefficients(ONE_LABEL).notes
    assert any(note.startswith("Held fixed: the term 'y.shift(1)'") for note in notes)
    assert any(note.startswith("The label is 'np.log(y)'") for note in notes)


@pytest.mark.parametrize(
    "rows", [NEW.assign(g="d"), NEW.assign(x=np.nan), NEW.assign(z=0), NEW.drop(columns="g"), 3], ids=range(5)
)
def test_a_row_that_the_formula_cannot_take_is_refused_and_never_dropped(engine, rows):
    with pytest.raises(verifier.InputError, match="The decisions table"):
        scores(model_of("y ~ x + g + np.log(z)"), rows)


def test_errors_are_refused_where_a_refit_would_change_other_cells(engine):
    tied, plain = model_of("y ~ x + z + I(z**2) + g"), model_of("y ~ x + z")
    by_hand = verifier.fit(TRAIN[["x", "z"]], Y, task="regression", ridge=0)
    for errors in (verifier.FeatureErrors({"x": 1}, 1), verifier.MissingRows(1)):
        assert plain.coefficients(errors).to_frame().equals(by_hand.coefficients(errors).to_frame())
    assert tied.certify(NEW[:1], verifier.FeatureErrors({"x": 0.01}, 1), epsilon=1).verdicts == ["robust"]
    for model, errors, message in [
        (tied, verifier.FeatureErrors({"z": 1}), "The formula ties 'z'"),
        (model_of("I(y - x) ~ x"), verifier.FeatureErrors({"x": 1}), "The formula ties 'x'"),
        (tied, verifier.MissingRows(1), "A missing row could not"),
        (model_of("y ~ center(x)"), verifier.SpuriousRows(1), "a formula with a term such as"),
    ]:
        with pytest.raises(verifier.InputError, match=message):
            model.coefficients(errors)


ROW_WISE = ["np.log1p(x) * 2", "Q('x')", "C(g, Treatment('b'))", "I(x > 0)", "g.isin(['a'])", "x.clip(0, 1).abs()"]
ACROSS_ROWS = ["x - x.mean()", "x.shift(1)", "bs(x, df=4)", "np.cumsum(x)", "x.isin(z)", "x.fillna(method='pad')"]
ACROSS_ROWS += ["C(pd.qcut(x, 2))", "C(g, Treatment(g.mode()[0]))", "x[::-1]", "np.matmul(x, z)", "x @ z", "own(x)"]


@pytest.mark.parametrize("code", ROW_WISE + ACROSS_ROWS)
def test_a_term_counts_as_row_wise_only_if_it_is_known_to_be(code):
    assert Expression.of(code, list(TRAIN)).is_row_wise == (code in ROW_WISE)


@pytest.mark.parametrize("code", ["np.log(y)", "Q('y')", "frame.y", "frame['y'].shift()", "y.shift()"])
def test_a_variable_is_found_however_it_is_read(code):
    assert Expression.of(code, list(TRAIN)).variables == {"y"}


def test_a_saved_formula_keeps_its_limits_and_takes_its_own_columns(tmp_path):
    model = model_of("y ~ x + np.log(z)")
    model.save(path := tmp_path / "study.verifier")
    loaded = verifier.load(path, preprocess=lambda rows: rows.assign(**{"np.log(z)": np.log(rows["z"])}))
    assert scores(loaded, NEW) == scores(model, NEW)
    with pytest.raises(verifier.InputError, match=r"no column 'np\.log\(z\)'"):
        scores(verifier.load(path), NEW)
    with pytest.raises(verifier.InputError, match="A missing row could not"):
        loaded.coefficients(verifier.MissingRows(1))


def test_a_certificate_is_accepted_and_names_the_formula(tmp_path):
    verifier.write_certificate(model_of("y ~ x * g").coefficients(ONE_LABEL), folder := tmp_path / "proof")
    checked = subprocess.run([sys.executable, folder / "check.py", folder], capture_output=True, text=True, check=True)
    assert "y ~ x * g" in checked.stdout


@pytest.mark.parametrize(("family", "unpenalised"), [("ridge", "least squares"), ("logistic", "maximum likelihood")])
def test_coefficients_under_the_default_penalty_say_that_they_are_not_those_of_statsmodels(family, unpenalised):
    def says_so(result):
        return any(note.startswith(f"These estimates are not those of {unpenalised}") for note in result.notes)

    errors, plain = verifier.LabelErrors(0), verifier.fit(TRAIN[["x"]], HIRED, model=family, ridge=0)
    default = verifier.fit(TRAIN[["x", "g"]], HIRED, model=family)
    assert says_so(default.coefficients(errors))
    assert says_so(default.contrast("g=a", "g=b", errors))
    assert not says_so(default.certify(NEW, errors))
    assert not says_so(plain.coefficients(errors))
