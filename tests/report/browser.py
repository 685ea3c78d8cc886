"""Headless Chromium and Firefox, from PATH, with nothing downloaded and no traffic of their own."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.common.print_page_options import PrintOptions
from selenium.webdriver.support.select import Select

TOOLS = Path(__file__).parents[2] / ".tools" / "browser"
AXE = TOOLS / "node_modules" / "axe-core" / "axe.min.js"
DESKTOP, PHONE = 1280, 390


def _program(*names):
    places = os.pathsep.join([os.environ.get("PATH", ""), str(TOOLS / "gecko" / "bin")])
    return next(filter(None, (shutil.which(name, path=places) for name in names)), None)


ENGINES = {
    "chromium": (_program("chromium", "chromium-browser", "google-chrome"), _program("chromedriver")),
    "firefox": (_program("firefox-esr", "firefox"), _program("geckodriver")),
}

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


def start(engine, profile):
    program, driver = ENGINES[engine]
    options = webdriver.FirefoxOptions() if engine == "firefox" else webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = program, True
    if engine == "firefox":
        options.add_argument("-headless")
        for name in ("network.dns.disabled", "network.dns.disablePrefetch"):
            options.set_preference(name, True)
        options.set_preference("fission.autostart", False)  # one content process starts sooner than several
        options.set_preference("dom.ipc.processPrelaunch.enabled", False)
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*_FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * as_root]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Reader:
    """Does to a page what a person would."""

    def __init__(self, browser):
        self.browser = browser

    def open(self, path, width=DESKTOP):
        self.resize(width)
        self.browser.get(path.as_uri())
        self.run("window.faults = []; addEventListener('error', (event) => faults.push(event.message))")

    def resize(self, width, height=900):
        context = self.browser.current_window_handle
        self.browser.browsing_context.set_viewport(context=context, viewport={"width": width, "height": height})

    def __getitem__(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def column(self, title):
        return self.run(
            "return [...document.querySelectorAll('.list td[data-title]')]"
            ".filter((cell) => cell.dataset.title === arguments[0]).map((cell) => cell.textContent)",
            title,
        )

    def sort(self, title):
        self.browser.find_element(By.XPATH, f"//th/button[.='{title}']").send_keys(Keys.ENTER)

    def choose(self, **menus):
        for name, value in menus.items():
            Select(self[f"[name={name}]"]).select_by_value(value)

    def search(self, text):
        """Pastes all but the last letter, since each key draws the list again."""
        self.run("arguments[0].value = arguments[1]", box := self["[name=search]"], text[:-1])
        box.send_keys(Keys.END, text[-1])

    @property
    def status(self):
        return self["[role=status]"].text

    @property
    def opened_rows(self):
        return self.run(
            "return [...document.querySelectorAll('.opened tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    def printed(self, path):
        """Prints on A4, and gives the text of each sheet."""
        paper = PrintOptions()
        paper.page_width, paper.page_height, paper.shrink_to_fit = 21, 29.7, False
        path.write_bytes(base64.b64decode(self.browser.print_page(paper)))
        text = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, text=True, check=True).stdout
        return text.split("\f")[:-1]

    def serious_faults(self):
        """What axe-core finds of serious or critical impact."""
        found = self.browser.execute_async_script(
            AXE.read_text(encoding="utf-8")
            + ";axe.run({resultTypes: ['violations']}).then((found) => arguments[0](JSON.stringify(found.violations)))"
        )
        serious = [each for each in json.loads(found) if each["impact"] in ("serious", "critical")]
        return [(each["id"], each["nodes"][0]["html"], each["nodes"][0]["failureSummary"]) for each in serious]
