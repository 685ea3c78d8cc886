"""The pages as a reader uses them, in headless Chromium and Firefox. Each engine starts once, on a few shared pages."""

import re
import shutil
from contextlib import chdir
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import Keys
from typer.testing import CliRunner

import verifier
from tests.report.browser import AXE, DESKTOP, ENGINES, PHONE, Reader, start
from tests.report.pages import AWKWARD, CLASSES, NEW, X, applications, audited, awkward_result, panel_frame
from verifier.cli import app
from verifier.report.html import witnesses

ARABIC, LONG_GROUP = "2024-طلب-17", "Native_Hawaiian_or_Other_Pacific_Islander_not_Hispanic"
SHORT_IDS = ["17", "70", "7", "O'Brien", f"\u200f{ARABIC}\u200f"]
LOANS = "certify train.csv new.csv --label outcome --id id --drop sex --budget 6 --by sex --remedy abstain"


def loan_id(number):
    return f"549300MGPZBLQDIL7538{number:021}LOAN"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """`loans` has ids of 45 characters, the classes 0 and 1, and a group whose name is part of another's."""
    folder, new = tmp_path_factory.mktemp("pages"), applications(520, 3)[0]
    new.index = [*SHORT_IDS, *map(loan_id, range(len(new) - len(SHORT_IDS)))]
    new["sex"] = np.resize(["male", "female", "female", LONG_GROUP, ""], len(new))
    train = X.assign(outcome=(CLASSES == "approved").astype(int), sex="male")
    train.set_axis([loan_id(9000 + row) for row in range(len(X))]).to_csv(folder / "train.csv", index_label="id")
    new.to_csv(folder / "new.csv", index_label="id")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(witnesses, "MOST_WORK_FOR_ROBUST", 0)
        run = CliRunner().invoke(app, f"{LOANS} --report loans.html --output loans.csv".split())
    assert run.exit_code == 0, run.output
    panel = panel_frame().assign(site=LONG_GROUP, year=lambda frame: frame["year"].astype(str) + "-06-30")
    verifier.write_report(audited(panel, label_sets={"2020-06-30": ["a", "b"]}, by="site"), folder / "audit.html")
    result, groups = awkward_result()
    verifier.write_report(result, folder / "awkward.html", by=groups, title=AWKWARD[0])
    logistic = verifier.fit(X, CLASSES, model="logistic").certify(new[list(X)].head(30), verifier.LabelErrors(6))
    verifier.write_report(logistic, folder / "logistic.html", by=new["sex"].head(30))
    parity = verifier.fit(X, CLASSES, positive="approved").parity(
        NEW, NEW["branch"] != "north", NEW["branch"] == "north", verifier.LabelErrors(8), names=(LONG_GROUP, "north")
    )
    verifier.write_report(parity, folder / "parity.html")
    csv = pd.read_csv(folder / "loans.csv", dtype=str, keep_default_na=False)
    return SimpleNamespace(csv=csv, **{path.stem: path for path in folder.glob("*.html")})


@pytest.fixture(scope="module", params=ENGINES)
def browser(request, tmp_path_factory):
    if not all(ENGINES[request.param]):
        pytest.skip(f"{request.param} and its driver are not both on PATH")
    with start(request.param, tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def reader(browser):
    yield Reader(browser)
    assert browser.execute_script("return window.faults ?? []") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    if browser.name == "chrome":
        # An error while loading, or anything that the policy blocked.
        assert [entry for entry in browser.get_log("browser") if entry["level"] != "INFO"] == []


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_decision_that_has_no_card_opens_to_its_rows_or_to_the_command(reader, pages, width):
    reader.open(pages.loans, width)
    last = pages.csv.query("verdict == 'fragile' and fewest_errors == '6'").iloc[-1]
    assert last["id"] not in reader["#cases"].text
    reader.search(last["id"])
    assert f"decides '{last['decision']}'" in reader[".opened"].text
    assert len(reader.opened_rows) == 6
    assert not reader["article"].is_displayed()
    reader["td > button"].send_keys(Keys.ENTER)
    assert reader.opened_rows == []

    robust = pages.csv.query("verdict == 'robust'").iloc[-1]["id"]
    reader.search(robust)
    assert "leaves out the training rows" in reader[".opened"].text
    assert re.fullmatch(
        f"verifier certify train.csv new.csv .* --only={robust} --top 1000000", reader[".opened pre"].text
    )


def test_every_count_of_a_filter_is_that_of_the_csv_output(reader, pages):
    reader.open(pages.loans)
    csv = pages.csv.replace({"group": {"": "(blank)"}, "outcome": {"": "withheld"}})
    menus = ["group", "decision", "verdict", "outcome"]
    choices = [dict(zip(menus, each, strict=True)) for each in product(*(["", *csv[name].unique()] for name in menus))]
    statuses = reader.run(
        """return arguments[0].map((chosen) => {
          const menus = Object.entries(chosen).map(([name, value]) =>
            Object.assign(document.querySelector(`[name=${name}]`), { value }));
          menus[0].dispatchEvent(new Event("change"));
          return document.querySelector("[role=status]").textContent;
        })""",
        choices,
    )

    def counted(chosen):
        return int(np.all([(csv[name] == value) | (not value) for name, value in chosen.items()], axis=0).sum())

    assert [int((re.search(r" of (\d+)", text) or [0, 0])[1]) for text in statuses] == list(map(counted, choices))

    link = reader["#groups tbody:nth-of-type(2) .within td:nth-of-type(3) a"]
    link.click()
    wanted = counted({"group": "male", "decision": "0", "verdict": "fragile"})
    assert link.text == str(wanted)
    assert reader.status.endswith(f"of {wanted} with sex “male” and Decision “0” and Verdict “fragile”, among 520.")


def test_a_search_finds_the_very_id_first_however_it_is_typed(reader, pages):
    reader.open(pages.loans)
    reader.search("7")
    assert reader.column("Id")[:2] == ["7", "70"]
    assert f"of {pages.csv['id'].str.contains('7').sum()} with “7” in the id" in reader.status
    reader.search("o’brien")
    assert reader.column("Id") == ["O'Brien"]
    reader.search(ARABIC)
    assert reader.column("Id") == [ARABIC]
    year, word, number = reader.run(
        """const text = document.querySelector("td bdi").firstChild, range = new Range();
        return [[0, 4], [5, 8], [9, 11]].map(([start, end]) => {
          range.setStart(text, start);
          range.setEnd(text, end);
          return range.getBoundingClientRect().left;
        })"""
    )
    assert number < word < year


def test_the_keyboard_keeps_its_place_while_paging_and_the_contents_lead_to_sections(reader, pages):
    reader.open(pages.loans)
    reader.choose(verdict="fragile")
    fragile = (pages.csv["verdict"] == "fragile").sum()
    reader[".below [name=next]"].send_keys(Keys.ENTER)
    for _ in range(fragile // 25 + 1):
        reader.browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert f"to {fragile} of {fragile}" in reader.status
    assert reader.browser.switch_to.active_element.get_attribute("name") == "next"
    assert reader.run("return Math.round(document.activeElement.getBoundingClientRect().top)") in range(900)
    reader["nav [href='#groups']"].click()
    assert abs(reader.run("return document.getElementById('groups').getBoundingClientRect().top")) < 2


OUT_OF_VIEW = """
const width = document.documentElement.clientWidth;
const outside = (each) => each.getBoundingClientRect().right > width + 1 || each.getBoundingClientRect().left < -1;
const needed = document.querySelectorAll(".chart text, .chart circle, .legend, .list td, .list th, label");
const hidden = [...needed].filter(outside);
const cropped = [...document.querySelectorAll(".scroll")].filter((each) => each.scrollWidth > each.clientWidth + 1);
requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => arguments[0]({
  wider: document.documentElement.scrollWidth - width,
  hidden: hidden.map((each) => each.textContent),
  cropped: cropped.filter((each) => width > 1000 || !each.matches(".wide")).map((each) => each.ariaLabel),
}))));
"""


@pytest.mark.parametrize("name", ["loans", "logistic", "audit", "parity"])
def test_nothing_is_out_of_view_without_a_cue(reader, pages, name):
    reader.open(getattr(pages, name))
    reader.run("document.querySelector('td > button')?.click()")
    reader.run("for (const details of document.querySelectorAll('details')) details.open = true")
    for width in (DESKTOP, PHONE):
        reader.resize(width)
        assert reader.browser.execute_async_script(OUT_OF_VIEW) == {"wider": 0, "hidden": [], "cropped": []}
    if name == "audit":
        assert "2022-06-30" in reader[".chart .if-narrow"].text


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not on PATH")
def test_paper_has_every_fragile_decision_under_repeated_titles(reader, pages, tmp_path):
    reader.open(pages.loans)
    fragile = pages.csv.query("verdict == 'fragile'")
    sheets = [sheet for sheet in reader.printed(tmp_path / "loans.pdf") if re.search(r"fragile +\d+ +-?\d\.\d", sheet)]
    assert len(sheets) > 2
    assert all(re.search(r"Id +sex +Decision +Verdict", sheet) for sheet in sheets)
    text = "".join(sheets)
    assert f"All {len(fragile)} rows that are fragile or unknown, of 520" in text
    # Text that overprinted, or ran off the sheet, would not come out as whole cells in their order.
    lines = re.findall(r" ([01]) +fragile +(\d+)(?: +-?\d[\d.e-]+){3} +withheld", text)
    assert sorted(lines) == sorted(zip(fragile["decision"], fragile["fewest_errors"], strict=True))
    assert "Search by" not in text
    assert reader.status == "Rows 1 to 25 of 520."


@pytest.mark.skipif(not AXE.exists(), reason="axe-core is not installed; .ci/run says how")
@pytest.mark.parametrize(("name", "width"), [("logistic", DESKTOP), ("audit", PHONE), ("parity", DESKTOP)])
def test_an_accessibility_check_finds_nothing_serious(reader, pages, name, width):
    reader.open(getattr(pages, name), width)
    reader.run("document.querySelector('td > button')?.click()")
    assert reader.serious_faults() == []


def test_users_text_is_shown_and_never_run(reader, pages):
    reader.open(pages.awkward)
    reader.choose(size="100")
    assert sorted(reader.column("Id")) == sorted(awkward_result()[0].to_frame()["id"])
    reader.search("muller")
    assert len(reader.column("Id")) == 20
    reader["td > button"].click()
    assert AWKWARD[0] in "".join(map("".join, reader.opened_rows))
    assert reader.browser.title == AWKWARD[0]
    assert reader.run("return document.images.length") == 0


# For what is slow, and does not depend on the engine.
in_one_engine = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


@in_one_engine
def test_100_000_decisions_are_sorted_searched_and_paged(reader, tmp_path):
    new = applications(100_000, 2)[0]
    result = verifier.fit(X, CLASSES).certify(new, verifier.LabelErrors(6))
    frame = result.to_frame().assign(branch=new["branch"].to_numpy())
    verifier.write_report(result, path := tmp_path / "long.html", by=new["branch"])
    reader.open(path)
    assert path.stat().st_size < 5_000_000
    assert reader.run("return document.querySelectorAll('*').length") < 2_000
    assert reader.status == "Rows 1 to 25 of 100,000."
    assert reader["[name=previous]"].get_attribute("aria-disabled") == "true"

    reader.sort("Id")
    reader["[name=next]"].click()
    assert reader.column("Id") == [f"A2-{row}" for row in range(25, 50)]
    reader.sort("Score")
    np.testing.assert_allclose(np.array(reader.column("Score"), float), frame["score"].nsmallest(25), atol=1e-3)
    reader.sort("Score")
    np.testing.assert_allclose(np.array(reader.column("Score"), float), frame["score"].nlargest(25), atol=1e-3)
    assert reader["th[aria-sort=descending]"].text == "Score"
    reader["td > button"].click()
    assert "leaves out this explanation" in reader[".opened"].text
    place = eval(reader[".opened pre"].text.removeprefix("result.witness"))
    assert frame["id"][place] == reader.column("Id")[0]

    reader.choose(verdict="fragile", group="west")
    reader.search("a2-999")
    wanted = frame[frame["id"].str.startswith("A2-999") & (frame["branch"] == "west") & (frame["verdict"] == "fragile")]
    assert 0 < len(wanted) < 25
    assert sorted(reader.column("Id")) == sorted(wanted["id"])
    reader["[name=search]"].send_keys("x")
    assert reader.status == "No rows with “a2-999x” in the id and branch “west” and Verdict “fragile”, among 100,000."


@in_one_engine
def test_never_sorts_above_every_count_and_a_missing_one_last(reader, tmp_path):
    errors = verifier.LabelErrors(2, where=np.arange(len(X)) < 40)
    result = verifier.fit(X, CLASSES).certify(NEW.assign(branch=["mars", *NEW["branch"][1:]]), errors)
    verifier.write_report(result, path := tmp_path / "never.html")
    reader.open(path)
    reader.choose(size="100")
    given = reader.column("Fewest errors")
    counts, never = sorted((cell for cell in given if cell.isdigit()), key=int), ["never"] * given.count("never")
    assert never
    assert int(counts[-1]) > 9
    for expected in ([*counts, *never, "-"], [*never, *counts[::-1], "-"], given):
        reader.sort("Fewest errors")
        assert reader.column("Fewest errors") == expected
