"""The page as a reader uses it, in headless Chromium."""

import base64

import numpy as np
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select

import verifier
from tests.report.browser import BROWSER, DRIVER, start
from tests.report.pages import AWKWARD, CLASSES, NEW, X, applications, audited, awkward_result, panel_frame

pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="chromium and chromedriver are not both on PATH")


class Reader:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, subject, **options):
        verifier.write_report(subject, self.path, **options)
        self.browser.get(self.path.as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def run(self, script):
        return self.browser.execute_script(script)

    def column(self, title):
        titles, *rows = self.run(
            "return [...document.querySelectorAll('.list tr')].map(row => [...row.cells].map(c => c.textContent))"
        )
        return [row[titles.index(title)] for row in rows]

    def sort(self, title):
        self.browser.find_element(By.XPATH, f"//th/button[.='{title}']").send_keys(Keys.ENTER)

    @property
    def status(self):
        return self["[role=status]"].text


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def reader(browser, tmp_path):
    yield Reader(browser, tmp_path / "report.html")
    assert browser.get_log("browser") == []  # an error in the script, or anything that the policy blocked
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_100_000_decisions_are_sorted_searched_and_paged(reader):
    new = applications(100_000, 2)[0]
    result = verifier.fit(X, CLASSES).certify(new, verifier.LabelErrors(6))
    frame = result.to_frame().assign(branch=new["branch"].to_numpy())
    reader.open(result, by=new["branch"])
    assert reader.path.stat().st_size < 5_000_000
    assert reader.run("return document.querySelectorAll('*').length") < 2_000
    assert reader.status == "Rows 1 to 25 of 100,000."
    assert not reader["[name=previous]"].is_enabled()

    reader.sort("Id")
    reader["[name=next]"].click()
    assert reader.column("Id") == [f"A2-{row}" for row in range(25, 50)]
    reader.sort("Score")
    np.testing.assert_allclose(np.array(reader.column("Score"), float), frame["score"].nsmallest(25), atol=1e-3)
    reader.sort("Score")
    np.testing.assert_allclose(np.array(reader.column("Score"), float), frame["score"].nlargest(25), atol=1e-3)
    assert reader["th[aria-sort=descending]"].text == "Score"

    Select(reader["[name=verdict]"]).select_by_visible_text("fragile")
    reader["[name=search]"].send_keys("a2-999 WEST")
    wanted = frame[frame["id"].str.startswith("A2-999") & (frame["branch"] == "west") & (frame["verdict"] == "fragile")]
    assert 0 < len(wanted) < 25
    assert sorted(reader.column("Id")) == sorted(wanted["id"])
    assert not reader["[name=next]"].is_enabled()
    reader["[name=search]"].send_keys("x")
    assert reader.status == "No rows for “a2-999 WESTx” and “fragile”, among 100,000."


def test_never_sorts_above_every_count_and_a_missing_one_last(reader):
    errors = verifier.LabelErrors(2, where=np.arange(len(X)) < 40)
    reader.open(verifier.fit(X, CLASSES).certify(NEW.assign(branch=["mars", *NEW["branch"][1:]]), errors))
    Select(reader["[name=size]"]).select_by_value("100")
    given = reader.column("Fewest errors")
    counts, never = sorted((cell for cell in given if cell.isdigit()), key=int), ["never"] * given.count("never")
    assert never
    assert int(counts[-1]) > 9
    for expected in ([*counts, *never, "-"], [*never, *counts[::-1], "-"], given):
        reader.sort("Fewest errors")
        assert reader.column("Fewest errors") == expected


def test_users_text_is_shown_and_never_run(reader):
    result, groups = awkward_result()
    reader.open(result, by=groups, title=AWKWARD[0])
    Select(reader["[name=size]"]).select_by_value("100")
    assert sorted(reader.column("Id")) == sorted(result.to_frame()["id"])
    reader["[name=search]"].send_keys("muller")
    assert len(reader.column("Id")) >= 20
    assert reader.browser.title == AWKWARD[0]
    assert reader.run("return document.images.length") == 0


@pytest.mark.parametrize("kind", ["result", "audit"])
def test_it_fits_a_phone_names_its_controls_and_prints(reader, kind):
    if kind == "result":
        reader.open(verifier.fit(X, CLASSES).certify(NEW, verifier.LabelErrors(6)), by=NEW["branch"])
    else:
        reader.open(audited(panel_frame(), label_sets={2020: ["a", "b"]}, by="site"))
    send = reader.browser.execute_cdp_cmd
    send("Emulation.setDeviceMetricsOverride", {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False})
    overflow = reader.run("return document.documentElement.scrollWidth - document.documentElement.clientWidth")
    send("Emulation.clearDeviceMetricsOverride", {})
    assert overflow == 0
    roles = ("button", "searchbox", "combobox", "image")
    named = [node for node in send("Accessibility.getFullAXTree", {})["nodes"] if node["role"]["value"] in roles]
    assert len(named) > 5
    assert all(node["name"]["value"] for node in named)

    reader.run("addEventListener('beforeprint', () => (window.shut = document.querySelector('.printed:not([open])')))")
    assert base64.b64decode(reader.browser.print_page()).startswith(b"%PDF")
    assert reader.run("return window.shut === null")
    send("Emulation.setEmulatedMedia", {"media": "print"})
    shown = reader["[name=search]"].is_displayed(), reader["[role=status]"].is_displayed()
    send("Emulation.setEmulatedMedia", {"media": ""})
    assert shown == (False, True)
