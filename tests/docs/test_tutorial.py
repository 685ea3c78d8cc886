"""The tutorial's blocks, run in order in an empty folder. A `text` block is output of the block before it."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

from typer.testing import CliRunner

from tests.report.pages import read
from verifier.cli import app

ROOT = Path(__file__).parents[2]
INSTALL, *BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text("utf-8"), re.M | re.S)


def run(command):
    program, *arguments = shlex.split(command)
    if program == "cd":
        os.chdir(*arguments)
        return ""
    if program == "python":  # with no site packages, as on an auditor's machine
        return subprocess.run([sys.executable, "-S", *arguments], check=True, capture_output=True, text=True).stdout
    assert program == "verifier"
    done = CliRunner().invoke(app, arguments)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_install_command_names_extras_that_exist():
    (named,) = re.findall(r'pip install "\.\[(.*)\]"', INSTALL[1])
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert set(named.split(",")) <= set(extras)


def test_it_ends_with_two_reports_and_their_checked_certificates(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names, output = {}, ""
    for language, code in BLOCKS:
        if language == "sh":
            output = "".join(map(run, code.replace("\\\n", "").splitlines()))
        elif language == "python":
            exec(code, names)
            output = capsys.readouterr().out
        else:
            assert code.strip() in output
    for report in ("report.html", "pipeline.html"):
        page = read(Path(report))
        assert page.all("h1")[0].text.startswith("44 of 397 decisions can change")
        # The page's own command is one of those that were run above.
        assert any(command.text in code for command in page.all("pre") for _, code in BLOCKS)
