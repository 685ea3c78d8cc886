"""What each listed decision opens to, and what a page says about its own scope."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifier
from tests.report.pages import AMOUNTS, CLASSES, NEW, X, read
from verifier import LabelErrors
from verifier.cli import app
from verifier.report.html import certify, witnesses

CERTIFY = "certify data/train.csv data/new.csv --label outcome --id id --budget 6"


@pytest.fixture
def page(tmp_path):
    def made(subject, **options):
        verifier.write_report(subject, tmp_path / "report.html", **options)
        return read(tmp_path / "report.html")

    return made


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    X.assign(outcome=CLASSES).to_csv("data/train.csv", index_label="id")
    NEW.to_csv("data/new.csv", index_label="id")

    def made(words):
        run = CliRunner().invoke(app, [*shlex.split(words), "--report", "page.html"])
        assert run.exit_code == 0, run.output
        return read(tmp_path / "page.html")

    return made


@pytest.fixture(scope="module")
def result():
    return verifier.fit(X, CLASSES).certify(NEW, LabelErrors(6))


def ridge_scores(y):
    """NumPy's own fit, with an unpenalised intercept."""
    design, new = (pd.get_dummies(rows).assign(one=1).to_numpy(dtype=float) for rows in (X, NEW))
    coefficients = np.linalg.solve(design.T @ design + np.diag([1, 1, 1, 1, 0]), design.T @ y)
    return pd.Series(new @ coefficients, NEW.index)


def test_every_decision_opens_to_rows_that_overturn_it(page, result):
    explained, frame = page(result).find("decisions").explained, result.to_frame().set_index("id")
    assert sorted(explained) == sorted(NEW.index)
    for name, case in explained.items():
        changed = CLASSES.copy()
        for position, id, old, new in case["rows"]:
            assert (CLASSES.index[int(position)], CLASSES[id]) == (id, old)
            changed[id] = new
        assert len(case["rows"]) == frame.loc[name, "fewest_errors"]
        assert f"decides {frame.loc[name, 'decision']!r}" in case["story"][0]
        assert ("more than was allowed" in case["story"][1]) == (frame.loc[name, "verdict"] == "robust")
        is_approved = ridge_scores(np.where(changed == "approved", 1, -1))[name] > 0
        assert is_approved != (frame.loc[name, "decision"] == "approved")


def test_the_rows_for_an_amount_move_it_past_the_limit(page):
    result = verifier.fit(X, AMOUNTS, task="regression").certify(NEW, LabelErrors(10, delta=(0, "31/3")), epsilon=2)
    explained, before = page(result).find("decisions").explained, ridge_scores(AMOUNTS)
    assert len(explained) == 60
    for name, case in explained.items():
        changed = AMOUNTS.copy()
        changed[[id for _, id, *_ in case["rows"]]] = [float(new) for *_, new in case["rows"]]
        assert abs(ridge_scores(changed)[name] - before[name]) > 2


@pytest.mark.parametrize("epsilon", [2, "4%", np.linspace(1, 3, 60)], ids=["one", "share", "per decision"])
def test_a_bar_passes_its_limit_just_when_the_verdict_is_fragile(page, epsilon):
    result = verifier.fit(X, AMOUNTS, task="regression").certify(NEW, LabelErrors(10, delta=10), epsilon=epsilon)
    verdicts = result.to_frame().set_index("id")["verdict"]
    assert set(verdicts) == {"robust", "fragile"}
    for name, case in page(result).find("decisions").explained.items():
        _, (lower, upper), _, (low, high) = case["bar"]
        room = min(lower - low, high - upper)
        assert room <= 0 if verdicts[name] == "fragile" else room >= 0


def test_a_logistic_page_gives_probabilities_and_brackets(page):
    result = verifier.fit(X, CLASSES, model="logistic", positive="approved").certify(NEW, LabelErrors(6))
    root, frame = page(result), result.to_frame().set_index("id")
    listed = root.find("decisions").listed.set_index("Id")
    shown = listed["Probability"].str.strip("<>%").astype(float)
    np.testing.assert_allclose(shown, 100 * frame.loc[listed.index, "probability"], atol=0.011)
    assert result.summary["fragile"] > 0
    for name, case in root.find("decisions").explained.items():
        assert "its probability of 'approved' is" in case["story"][0]
        assert len(case["rows"]) == frame["fewest_errors_upper"].fillna(0)[name]
    assert "How likely the model finds “approved”" in root.find("terms").text


def test_what_does_not_fit_is_marked_and_never_passed_off_as_having_no_rows(page, result, monkeypatch):
    monkeypatch.setattr(witnesses, "MOST_WORK_FOR_ROBUST", 0)
    verdicts = result.to_frame().set_index("id")["verdict"]
    for name, case in page(result).find("decisions").explained.items():
        assert case.get("leftOut", False) == (verdicts[name] == "robust") == (not case["rows"])
    monkeypatch.setattr(certify, "MOST_DATA_BYTES", 0)
    monkeypatch.setattr(certify, "LEAST_CASE_BYTES", 4_000)
    section = page(result).find("decisions")
    assert 3 < len(section.explained) < 20
    assert len(section.listed) == 60


def test_the_command_on_the_page_gives_the_same_rows(command, monkeypatch):
    section = command(f"{CERTIFY} --standardize --where 'branch=north' --by branch --top 3").find("decisions")
    words = shlex.split(section.data["explained"]["command"])
    assert words[:4] == ["verifier", "certify", "train.csv", "new.csv"]
    assert not {"--report", "--by", "--top"} & set(words)
    monkeypatch.chdir("data")
    name, case = next(each for each in section.explained.items() if len(each[1]["rows"]) > 3)
    output = CliRunner().invoke(app, [*words[1:], f"--only={name}", "--top", "1000000"]).stdout
    assert re.findall(r"A0-\d+", output) == [id for _, id, *_ in case["rows"]]


def test_a_page_on_chosen_cases_says_what_they_were_chosen_from(command, result):
    robust = result.to_frame().query("verdict == 'robust'")["id"].head(3)
    root, fragile = command(f"{CERTIFY} --only {','.join(robust)}"), result.summary["fragile"]
    assert root.all("h1")[0].text.startswith("None of the 3 chosen decisions can change")
    assert "only 3 of the 60 decisions in new.csv" in root.find("chosen").text
    assert f"Of all 60: {60 - fragile} robust, {fragile} fragile and 0 unknown" in root.find("chosen").text
    assert "Every decision" not in root.text


def test_a_remedy_is_named_and_its_outcomes_are_words(command, result):
    root = command(f"{CERTIFY} --remedy abstain")
    listed = root.find("decisions").listed
    assert listed["Outcome"].tolist() == listed["Decision"].where(listed["Verdict"] == "robust", "withheld").tolist()
    assert root.find("remedy").text.startswith("Remedy: abstain.")
    assert f"{result.summary['fragile']} of 60" in root.find("remedy").text


def test_the_group_table_counts_each_decision_and_the_totals(page, result):
    root, frame = page(result, by=NEW["branch"]), result.to_frame().assign(branch=NEW["branch"].to_numpy())
    expected = []
    for name, group in [*frame.groupby("branch"), ("All", frame)]:
        for title, rows in [(name, group), *((f"decided “{each}”", rows) for each, rows in group.groupby("decision"))]:
            counts = [len(rows), *((rows["verdict"] == each).sum() for each in ("robust", "fragile", "unknown"))]
            expected.append([title, *map(str, counts)])
    assert [row[:5] for row in root.find("groups").rows] == expected
    assert {term.text for term in root.find("terms").all("dt")} > {"Training labels", "Budget"}
    denied = frame[frame["decision"] == "denied"]
    assert (
        f"{(denied['verdict'] == 'fragile').sum()} of the {len(denied)} decided 'denied'" in root.all("header")[0].text
    )


@pytest.mark.parametrize("errors", ["--where id!=A0-7", "--errors errors.toml"])
def test_an_anonymous_page_names_no_training_row(command, errors, tmp_path):
    train = X.assign(outcome=CLASSES)
    train.loc["A0-120", "income"], train.loc["A0-130", "branch"] = np.nan, "NORTH"
    train.to_csv("data/train.csv", index_label="id")
    (tmp_path / "errors.toml").write_text('version = 1\n[[spurious]]\nbudget = 3\nwhere = ["id!=A0-7"]\n')
    words = f"{CERTIFY if 'where' in errors else CERTIFY.removesuffix('--budget 6')} {errors} --empty-cells drop"
    command(words)
    assert {"A0-7", "A0-120"} < set(re.findall(r"A0-\d+", (tmp_path / "page.html").read_text(encoding="utf-8")))
    root = command(f"{words} --anonymous")
    assert "A0-" not in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert not re.search(r"\b(122|132)\b|\brows? \d", root.text)
    assert root.find("decisions").data["explained"]["lines"] == root.find("cases").rows == []
    assert re.search(r"With \d+ (labels? changed from|rows? removed)", root.find("cases").text)
    assert "148 eligible rows" in root.find("assumptions").text


def test_an_anonymous_page_drops_the_rows_that_a_reason_names(page, tmp_path):
    result = verifier.fit(X, CLASSES, model="logistic").certify(NEW, LabelErrors(20))
    assert result.to_frame()["reason"].str.contains("A0-").any()
    root = page(result, anonymous=True)
    assert "A0-" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "no flips that were found change it" in root.find("unknown").text


def test_wisconsin_has_the_rows_of_every_fragile_decision_in_under_5_mb(page, real_data, tmp_path):
    train, new = (
        pd.read_csv(real_data / "income" / f"wisconsin_{name}.csv.gz", index_col=0) for name in ("train", "test")
    )
    model = verifier.fit(train.drop(columns="over_50k"), train["over_50k"])
    result = model.certify(new.drop(columns="over_50k"), LabelErrors("1%"))
    explained, fragile = (
        page(result, by=new["race"]).find("decisions").explained,
        result.to_frame().query("verdict == 'fragile'"),
    )
    assert len(fragile) > 1_600
    assert [len(explained[id]["rows"]) for id in fragile["id"]] == fragile["fewest_errors"].tolist()
    assert len(explained) == len(new)
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
