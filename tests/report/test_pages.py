"""What the page says, held against the result that it was made from."""

import hashlib
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifier
from tests.report.pages import AMOUNTS, AWKWARD, CLASSES, NEW, X, audited, awkward_result, panel_frame, read
from verifier import InputError, LabelErrors, write_report
from verifier.cli import app
from verifier.report.html import lists


@pytest.fixture
def page(tmp_path):
    def made(subject, **options):
        write_report(subject, tmp_path / "report.html", **options)
        return read(tmp_path / "report.html")

    return made


@pytest.fixture(scope="module")
def model():
    return verifier.fit(X, CLASSES, positive="approved")


@pytest.fixture(scope="module")
def result(model):
    return model.certify(NEW, LabelErrors("4%"))


def first_row(body):
    return [cell.text for cell in body.all("tr")[0].walk() if cell.tag in ("th", "td")]


def finding(root):
    return root.all("h1")[0].text


def test_the_finding_and_assumptions_come_first(page, result):
    root = page(result, by=NEW["branch"], title="Loans")
    fragile = result.summary["fragile"]
    assert 1 < fragile < 60
    assert finding(root) == f"{fragile} of 60 decisions can change if up to 6 of the 150 training labels are wrong"
    sections = [section.attributes["id"] for section in root.all("section")]
    assert sections == ["assumptions", "next", "curve", "groups", "decisions", "cases", "certificate", "terms"]
    assert [link.attributes["href"] for link in root.all("nav")[0].all("a")] == [f"#{id}" for id in sections]
    assert "At most 6 labels (4% of 150 rows)" in root.find("assumptions").text
    assert root.all("title")[0].text == "Loans"


def test_the_list_has_every_decision_most_fragile_first(page, result):
    section, frame = page(result, by=NEW["branch"]).find("decisions"), result.to_frame().set_index("id")
    listed = section.listed.set_index("Id")
    assert sorted(listed.index) == sorted(frame.index)
    frame = frame.loc[listed.index]
    assert listed["Fewest errors"].astype(int).tolist() == frame["fewest_errors"].tolist()
    assert frame["fewest_errors"].is_monotonic_increasing
    assert listed["branch"].tolist() == NEW.loc[listed.index, "branch"].tolist()
    for name in ("decision", "verdict"):
        assert listed[name.capitalize()].tolist() == frame[name].tolist()
    for name in ("score", "lower", "upper"):
        np.testing.assert_allclose(listed[name.capitalize()].astype(float), frame[name], atol=1e-3)
    assert section.rows == section.listed.head(25).to_numpy().tolist()


@pytest.mark.parametrize("method", ["exact", "box"])
def test_the_curve_and_groups_match_certifying_at_each_budget(page, model, method):
    root = page(model.certify(NEW, LabelErrors(2), method=method), by=NEW["branch"])
    rows = root.find("curve").rows
    assert len(rows) > 3
    for budget, _, *rates in rows:
        frame = model.certify(NEW, LabelErrors(int(budget)), method=method).to_frame()
        robust = frame["verdict"] == "robust"
        by_branch = robust.groupby(NEW["branch"].to_numpy())
        assert rates == [f"{rate:.1%}" for rate in [robust.mean(), *by_branch.mean()]]
        if budget == "2":
            expected = [[name, str(len(group)), str(group.sum())] for name, group in by_branch]
            assert [first_row(part)[:3] for part in root.find("groups").all("tbody")[:-1]] == expected


def test_the_rows_shown_overturn_each_decision(page, result):
    cases = page(result).find("cases").all("article")
    assert len(cases) == min(10, result.summary["fragile"])
    for case in cases:
        name, changed = case.all("h3")[0].text.split()[1], CLASSES.copy()
        for position, id, old, new in case.rows:
            assert (CLASSES.index[int(position)], CLASSES[id]) == (id, old)
            changed[id] = new
        before, after = (verifier.fit(X, y).certify(NEW.loc[[name]], LabelErrors(0)) for y in (CLASSES, changed))
        assert before.to_frame()["decision"][0] != after.to_frame()["decision"][0]


def test_float_arithmetic_claims_no_proof(page, model):
    root = page(model.certify(NEW, LabelErrors(0), arithmetic="float"))
    assert finding(root).startswith("All 60 decisions appear not to change")
    assert "No guarantee" in root.all("header")[0].text
    assert not re.search(r"\bproved\b", root.text, re.IGNORECASE)
    assert "no certificate" in root.find("certificate").text


def test_unknown_is_never_counted_as_robust(page, model):
    assert finding(page(model.certify(NEW, LabelErrors(0)))).startswith("None of the 60 decisions can change")
    root = page(model.certify(NEW.assign(branch=["mars", *NEW["branch"][1:]]), LabelErrors(0)))
    assert finding(root).startswith("59 of 60 decisions cannot change")
    assert finding(root).endswith(", and for 1 more it is unknown")
    assert "mars" in root.find("unknown").text
    assert root.find("decisions").listed.iloc[-1].tolist()[:4] == ["A1-0", "-", "unknown", "-"]
    assert finding(page(model.certify(NEW.assign(branch="mars"), LabelErrors(0)))).startswith("It is unknown")
    assert finding(page(model.certify(NEW.head(0), LabelErrors(0)))) == "There are no decisions to certify"


def test_amounts(page):
    model, errors = verifier.fit(X, AMOUNTS, task="regression"), LabelErrors(10, delta=(0, 10))
    root = page(model.certify(NEW, errors, epsilon=2))
    assert "predictions can move by more than 2 if" in finding(root)
    assert "Decision" not in root.find("decisions").listed
    _, id, old, new = root.find("cases").rows[0]
    assert (float(old), float(new)) == pytest.approx((AMOUNTS[id], AMOUNTS[id] + 10))
    assert set(page(model.certify(NEW, errors, threshold=50)).find("decisions").listed["Decision"]) == {
        "above",
        "at or below",
    }


def test_several_classes(page):
    result = verifier.fit(X, pd.qcut(AMOUNTS, 3, labels=["low", "mid", "top"])).certify(NEW, LabelErrors(3))
    root, decided = page(result), result.to_frame()["decision"]
    assert {row[0][9:-1]: int(row[1]) for row in root.find("groups").rows[1:]} == dict(decided.value_counts())
    assert list(root.find("decisions").listed)[-2:] == ["Lead", "Lowest lead"]


def test_coefficients_contrasts_and_gaps(page, model):
    errors, north = LabelErrors(3), NEW["branch"] == "north"
    assert page(model.coefficients(errors)).find("decisions").listed["Name"].tolist() == list(model.coefficient_names)
    root = page(model.contrast("branch=north", "branch=south", errors))
    assert finding(root).startswith("The difference")
    assert "for branch=north than for branch=south" in root.find("cases").text
    assert f"for the {north.sum()} cases" in page(model.gap(NEW, north, ~north, errors)).find("cases").text


def test_what_a_pipeline_holds_fixed_is_stated_once(page):
    from sklearn.linear_model import RidgeClassifierCV

    fitted = RidgeClassifierCV().fit(X[["income"]], CLASSES)
    model = verifier.from_sklearn(fitted, X[["income"]], CLASSES, hold_fixed=True)
    assert page(model.certify(NEW, LabelErrors(2))).find("assumptions").text.count("Held fixed") == 1


def test_users_text_stays_text(page):
    result, groups = awkward_result()
    for root in (
        page(result, by=groups, title=AWKWARD[0]),
        page(audited(panel_frame(AWKWARD[0]).assign(site=AWKWARD[1]), label_sets={2020: ["a", "b"]}, by="site")),
    ):
        assert len(root.all("script")) == 2  # the list's data, and the page's own
        assert not root.all("img")
        assert all(text in root.text for text in AWKWARD[:2])
        links = [value for node in root.walk() for name, value in node.attributes.items() if name in ("src", "href")]
        assert [link for link in links if not (link.startswith("#") and root.find(link[1:]))] == ["data:,"]


def test_control_characters_are_spelled_out(page, model, tmp_path):
    root = page(model.certify(NEW.head(2), LabelErrors("all"), ids=["a\u202eb", "c\0d"]))
    assert sorted(root.find("decisions").listed["Id"]) == [r"a\u202eb", r"c\x00d"]
    assert not re.search("[\u202e\0]", (tmp_path / "report.html").read_text(encoding="utf-8"))


def test_long_lists_and_many_groups_say_what_they_leave_out(page, model, monkeypatch):
    monkeypatch.setattr(lists, "MOST_ROWS", 30)
    root = page(model.certify(X, LabelErrors(1)), by=X.index)
    assert "only the first 30 of 150 rows" in root.find("decisions").text
    assert len(root.find("decisions").listed) == 30
    assert "the 100 largest of 150 groups" in root.find("groups").text
    assert len(root.find("groups").all("tbody")) == 100 + 1


def test_a_certificate_is_named_only_if_it_is_this_results(page, model, result, tmp_path):
    folder = tmp_path / "-my proof"
    with pytest.raises(InputError, match="holds no certificate"):
        page(result, certificate=folder)
    verifier.write_certificate(result, folder)
    section = page(result, certificate=folder).find("certificate")
    assert [shlex.split(command.text) for command in section.all("pre")] == [
        ["python", "./-my proof/check.py", "./-my proof"],
        ["verifier", "check", "./-my proof"],
    ]
    assert hashlib.sha256((folder / "certificate.json").read_bytes()).hexdigest() in section.text
    with pytest.raises(InputError, match="another result"):
        page(model.certify(NEW, LabelErrors(5)), certificate=folder)
    with pytest.raises(InputError, match="in the certificate's folder"):
        write_report(result, folder / "report.html", certificate=folder)


def test_a_refusal_leaves_an_earlier_report_as_it_was(result, tmp_path):
    path = tmp_path / "report.html"
    write_report(result, path)
    before = path.read_bytes()
    for subject, place, options, message in [
        (result.to_frame(), path, {}, "DataFrame has no report"),
        (result, tmp_path / "train.csv", {}, r"\.html"),
        (result, tmp_path / "nowhere" / "report.html", {}, "cannot be written"),
        (result, None, {}, "Give a path"),
        (result, path, {"by": "branch"}, "one group name for each decision"),
        (result, path, {"by": X["branch"]}, "150 values for 60"),
        (result, path, {"by": NEW["branch"][::-1]}, "another order"),
        (result, path, {"title": 7}, "Give text"),
        (audited(panel_frame()), path, {"by": "site"}, "verifier.audit"),
    ]:
        with pytest.raises(InputError, match=message):
            write_report(subject, place, **options)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == before
    write_report(result, path)
    assert path.read_bytes() == before


def test_an_audit(page):
    root = page(audited(panel_frame(), label_sets={2020: ["a", "b"]}, by="site"))
    assert finding(root) == (
        "2 people had no label that fitted, and accuracy fell from 100.0% to 70.0%, which is not within the limit of "
        "10 points"
    )
    assert root.find("violations").listed.to_numpy().tolist() == [["P0", "2022", "other"], ["P1", "2022", "other"]]
    charts = {section.all("h2")[0].text.split()[0]: len(section.all("figure")) for section in root.all("section")}
    assert (charts["Reliability,"], charts["Estimates,"], charts["By"]) == (1, 1, 0)
    assert "a change below the limit of 50 points" in finding(page(audited(panel_frame(), 0.5, resamples=0)))
    assert "on 'a' stayed at 100.0%" in finding(page(audited(panel_frame(), metric="class:a")))
    assert "unknown whether accuracy held up" in finding(page(audited(panel_frame().query("year == 2020"))))


def test_the_commands_write_reports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.assign(outcome=CLASSES).to_csv("train.csv", index_label="id")
    NEW.to_csv("new.csv", index_label="id")
    panel_frame().to_csv("panel.csv", index=False)
    certify = "certify train.csv new.csv --label outcome --id id --budget 6"
    for command in [
        "audit panel.csv --id person --time year --label given --truth truth --pi 0.1 --save a.json --report a.html",
        f"{certify} --audit a.json --remedy abstain --random-errors 2% --report all.html",
        f"{certify} --only A1-7,A1-3 --report only.html --format csv",
    ]:
        run = CliRunner().invoke(app, command.split())
        assert run.exit_code == 0, run.output
    assert "in panel.csv" in read(tmp_path / "a.html").text
    root = read(tmp_path / "all.html")
    added = ["Outcome", "Chance of change (estimate)", "Expires by, in years (estimate)"]
    assert list(root.find("decisions").listed)[-3:] == added
    lines = (tmp_path / "train.csv").read_text().splitlines()
    assert all(lines[int(row) - 1].startswith(f"{id},") for row, id, *_ in root.find("cases").rows)
    assert sorted(title.text.split()[1] for title in read(tmp_path / "only.html").all("h3")) == ["A1-3", "A1-7"]


@pytest.mark.parametrize(
    "errors",
    [
        [verifier.SpuriousRows(3), LabelErrors(1)],
        verifier.MissingRows(4, fixed={"branch": "north"}),
        verifier.FeatureErrors({"income": 1}),
        verifier.SpuriousRows(100),
    ],
    ids=["spurious and labels", "missing", "features", "no bound"],
)
def test_errors_beyond_labels_show_both_ranges_and_a_curve_only_for_rows(page, model, errors, tmp_path):
    result = model.certify(NEW.head(20), errors)
    verifier.write_certificate(result, tmp_path / "proof")
    root, frame = page(result, certificate=tmp_path / "proof"), result.to_frame().set_index("id")
    which = "All" if result.summary["fragile"] == 20 else f"{result.summary['fragile']} of"
    assert finding(root).startswith(f"{which} 20 decisions can change if the training data is wrong")
    assert (root.find("curve") is not None) == isinstance(errors, verifier.SpuriousRows | verifier.MissingRows)
    listed = root.find("decisions").listed.set_index("Id").replace("∞", "inf", regex=True)
    for record in result.to_frame().itertuples():
        if record.verdict == "robust" and record.fewest_errors_status == "unknown":
            assert listed.loc[record.id, "Fewest errors"] == f"at least {record.fewest_errors_lower}"
        elif record.verdict == "fragile":
            assert listed.loc[record.id, "Fewest errors"].split()[-1] == str(record.fewest_errors_upper)
    assert listed["Verdict"].to_dict() == frame["verdict"].to_dict()
    for title, name in {"Lower": "lower", "Lowest reached": "attained_lower", "Upper": "upper"}.items():
        np.testing.assert_allclose(listed[title].astype(float), frame.loc[listed.index, name], atol=1e-3)
    assert all(case.rows for case in root.find("cases").all("article"))
    assert "proves verdicts but not ranges" in root.find("certificate").text
