"""The pages for `together` and `parity`."""

import hashlib
import json
import re
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import verifier
from tests.joint.test_enumeration import larger_case
from tests.report.pages import CLASSES, NEW, X, read
from verifier import InputError, LabelErrors
from verifier.certificate.checker import joint_bounds
from verifier.cli import app

NORTH = NEW["branch"] == "north"


@pytest.fixture(scope="module")
def model():
    return verifier.fit(X, CLASSES, positive="approved")


@pytest.fixture
def page(tmp_path):
    def made(subject, **options):
        verifier.write_report(subject, tmp_path / "report.html", **options)
        return read(tmp_path / "report.html")

    return made


def decisions_with(rows):
    changed = CLASSES.copy()
    changed[[id for _, id, *_ in rows]] = [new for *_, new in rows]
    return verifier.fit(X, changed).certify(NEW, LabelErrors(0)).to_frame().set_index("id")["decision"]


def test_the_rows_on_a_together_page_change_the_decisions_that_it_lists(page, model):
    found = model.together(NEW, LabelErrors(4))
    root = page(found, by=NEW["branch"])
    listed = root.find("decisions").listed.set_index("Id")
    changed = decisions_with(root.find("witness").rows)[listed.index] != listed["Decision"]
    assert changed.tolist() == (listed["Changed by this set"] == "yes").tolist()
    assert changed.head(found.attained).all()
    assert f"changes {changed.sum()} of 60 decisions" in root.all("h1")[0].text
    assert "'approved' (the positive class) if the score is above 0" in root.find("assumptions").text
    assert f"Plan for up to {found.upper} decisions" in root.find("next").text


def test_the_picture_of_the_ratio_has_the_limit_and_both_ranges_to_scale(page, model):
    found = model.parity(NEW, ~NORTH, NORTH, LabelErrors(8))
    root = page(found)
    chart = root.find("ratio").all("svg")[0]
    ticks = {
        float(text.text): float(text.attributes["y"][:-1]) for text in chart.all("text") if text.attributes["x"] == "-8"
    }
    value_at = np.poly1d(np.polyfit(list(ticks.values()), list(ticks), 1))
    (mark,) = [line for line in chart.all("line") if line.attributes["class"] == "mark"]
    assert value_at(float(mark.attributes["y1"][:-1])) == pytest.approx(0.8, abs=1e-3)
    assert "four-fifths" in chart.text
    ends = [(found.lower, found.upper), (found.attained_lower, found.attained_upper)]
    for band, expected in zip(chart.all("polygon"), ends, strict=True):
        drawn = value_at([float(point.split(",")[1]) for point in band.attributes["points"].split()])
        assert (drawn.min(), drawn.max()) == pytest.approx(expected, abs=1e-3)

    assert found.verdict == "fragile"
    approved = decisions_with(root.find("witness").rows) == "approved"
    assert (approved[~NORTH].mean() / approved[NORTH].mean() < 0.8) != (found.ratio < 0.8)
    assert "but wrong labels could" in root.all("h1")[0].text


def test_a_ratio_that_is_surely_below_its_limit_is_not_shown_as_good_news(page, model):
    found = model.parity(NEW, NEW["income"] < 55, NEW["income"] >= 55, LabelErrors(1), ratio=Fraction(9, 10))
    header = page(found).all("header")[0]
    assert (found.side, found.verdict) == ("below", "robust")
    assert "below the limit of 0.9, and no allowed wrong labels can lift it" in header.text
    assert "robust" not in [tile.attributes.get("class") for tile in header.all("li")]


def test_a_robust_answer_to_a_doubtful_question_is_not_shown_as_good_news(page, model):
    found = model.parity(NEW, NEW["income"] >= 55, NEW["income"] < 55, LabelErrors(1))
    assert (found.side, found.verdict) == ("at or above", "robust")
    assert "robust" not in [tile.attributes.get("class") for tile in page(found).all("header")[0].all("li")]


def test_the_name_of_the_limit_is_on_the_side_away_from_the_ratio(page, model):
    for limit, is_under in ("1/100", True), (4, False):
        chart = page(model.parity(NEW, NORTH, ~NORTH, LabelErrors(1), ratio=limit)).find("ratio").all("svg")[0]
        (name,) = [text for text in chart.all("text") if "limit" in text.text]
        assert (float(name.attributes["dy"]) > 0) == is_under


def test_a_together_page_sends_unknown_decisions_for_review(page, model):
    new = NEW.assign(branch=["unseen", "unseen", *NEW["branch"][2:]])
    root = page(model.together(new, LabelErrors(4)))
    assert "For 2 more the verdict is unknown" in root.all("header")[0].text
    assert "Treat the 2 whose own verdict is unknown as not shown to be safe" in root.find("next").text


def test_an_infinite_ratio_and_no_budget(page, model):
    high, low = NEW["income"] > 55, NEW["income"] < 40
    assert "runs off the top" in page(model.parity(NEW, high, low, LabelErrors(2))).find("ratio").text
    assert page(model.parity(NEW, NORTH, ~NORTH, LabelErrors(0))).find("ratio") is None
    assert page(model.together(NEW, LabelErrors(0))).find("witness") is None
    with pytest.raises(InputError, match="own two groups"):
        page(model.parity(NEW, high, low, LabelErrors(0)), by=NEW["branch"])


def test_a_page_names_its_own_certificate_and_no_other(page, model, tmp_path):
    errors, folder = LabelErrors(2), tmp_path / "proof"
    together, parity = model.together(NEW, errors), model.parity(NEW, NORTH, ~NORTH, errors)
    others = [model.together(NEW, errors, among=NORTH), model.parity(NEW, ~NORTH, NORTH, errors), together.singly]
    for found, strangers in (together, [parity, *others]), (parity, [together, *others]):
        assert "No certificate goes with this page" in page(found).find("certificate").text
        for stranger in strangers:
            verifier.write_certificate(stranger, folder)
            with pytest.raises(InputError, match="certificate of another result"):
                page(found, certificate=folder)
        verifier.write_certificate(found, folder)
        text = page(found, certificate=folder).find("certificate").text
        assert "python proof/check.py proof" in text
        assert hashlib.sha256((folder / "certificate.json").read_bytes()).hexdigest() in text
        assert "does not vouch" not in text


def test_a_page_says_what_its_certificate_does_not_vouch_for(page, tmp_path, monkeypatch):
    monkeypatch.setattr(joint_bounds, "MAX_TRIES", 0)
    case = larger_case(1)
    for found in case.together, case.parity:
        verifier.write_certificate(found, tmp_path / "proof")
        assert "does not vouch for the" in page(found, certificate=tmp_path / "proof").find("certificate").text


def test_a_page_offers_no_certificate_where_there_is_none(page):
    model = verifier.fit([[1], [2], [3]], [1.0, 2.0, 4.0], task="regression", log_label=True)
    found = model.together([[2]], LabelErrors(1, delta=0.5), epsilon=0.1)
    assert "this question has no certificate" in page(found).find("certificate").text


@pytest.mark.parametrize("words", ["together --by branch", "parity --group branch!=north --positive approved"])
def test_the_commands_write_a_report_and_print_the_same(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.concat([X, CLASSES.rename("outcome")], axis=1).to_csv("train.csv", index_label="id")
    NEW.to_csv("new.csv", index_label="id")
    command = f"{words} train.csv new.csv --label outcome --id id --budget 8 --format json"
    plain, named, anonymous = (
        CliRunner().invoke(app, f"{command} {more}".split())
        for more in ("", "--report named.html --certificate proof", "--report anonymous.html --anonymous")
    )
    assert json.loads(plain.stdout) == json.loads(named.stdout) == json.loads(anonymous.stdout)
    lines = (tmp_path / "train.csv").read_text().splitlines()
    rows = read(tmp_path / "named.html").find("witness").rows
    assert "verifier check proof --train train.csv" in read(tmp_path / "named.html").find("certificate").text
    assert rows
    assert all(lines[int(row) - 1].startswith(f"{id},") for row, id, *_ in rows)
    assert "A0-" not in (tmp_path / "anonymous.html").read_text(encoding="utf-8")
    assert re.match(
        rf"The wrong labels that do it Changing {len(rows)} label",
        read(tmp_path / "anonymous.html").find("witness").text,
    )
