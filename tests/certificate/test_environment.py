"""Output that cannot be written, and clones that change line ends."""

import base64
import errno
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from jinja2 import PackageLoader

from tests.certificate.test_commands import CERTIFY, contents, run, write_files
from verifier.certificate import assembly, check, checker
from verifier.cli import app

EXAMPLE = Path(__file__).parent / "version1"
ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()


def crlf(path):
    return Path(path).read_bytes().replace(b"\n", b"\r\n")


def script(folder, stream):
    command = [sys.executable, "-I", "-S", check.__file__, folder]
    return subprocess.run(command, stdout=stream, stderr=stream).returncode


def test_the_script_on_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert [script(folder, pipe) for folder in (EXAMPLE, ".", "absent")] == [141, 1, 2]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_the_script_on_a_full_disk():
    with Path("/dev/full").open("w") as full:
        assert [script(folder, full) for folder in (EXAMPLE, ".", "absent")] == [2, 1, 2]


@pytest.mark.parametrize(("code", "status"), [(errno.EPIPE, 141), (errno.ENOSPC, 2)])
def test_the_command_when_nothing_can_be_printed(monkeypatch, code, status):
    class Failing(io.StringIO):
        def write(self, text):
            raise OSError(code, os.strerror(code))

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Failing())
        patch.setattr(sys, "stderr", Failing())
        found = [app(["check", str(folder)], standalone_mode=False) for folder in (EXAMPLE, ".")]
    assert found == [status, 1]


def test_lack_of_memory_is_no_rejection(monkeypatch, capsys):
    def exhausted(folder):
        raise MemoryError

    monkeypatch.setattr("verifier.certificate.checker.command.Certificate", exhausted)
    assert check.main([str(EXAMPLE)]) == 2
    assert "not enough memory" in capsys.readouterr().err


def test_the_checkers_line_ends_do_not_matter(monkeypatch):
    run(f"{CERTIFY} --certificate plain")
    Path("converted").mkdir()
    for part in Path(checker.__file__).parent.glob("*.py"):
        Path("converted", part.name).write_bytes(crlf(part))
    monkeypatch.setattr(assembly, "resources", SimpleNamespace(files=lambda package: Path("converted")))
    run(f"{CERTIFY} --certificate other")
    assert contents("other") == contents("plain")
    Path("other/check.py").write_bytes(crlf("other/check.py"))
    assert not run("check plain").stderr + run("check other").stderr


def test_a_table_with_converted_line_ends_is_rejected_with_the_cause():
    shutil.copytree(EXAMPLE, "out")
    Path("out/train.csv").write_bytes(crlf("out/train.csv"))
    assert "line ends were changed" in run("check out", 1).stdout


def test_a_report_from_converted_templates_passes_its_own_hashes(monkeypatch):
    get_source = PackageLoader.get_source

    def converted(*arguments):
        text, *rest = get_source(*arguments)
        return text.replace("\n", "\r\n"), *rest

    monkeypatch.setattr(PackageLoader, "get_source", converted)
    run(f"{CERTIFY} --report report.html")
    assert b"\r" not in Path("report.html").read_bytes()
    page = Path("report.html").read_text(encoding="utf-8")
    for tag in "style", "script":
        text = re.search(f"<{tag}>(.*?)</{tag}>", page, re.DOTALL)[1]
        assert base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() in page


@pytest.mark.skipif(not shutil.which("git") or not (ROOT / ".git").exists(), reason="needs a Git checkout")
def test_git_converts_no_file(tmp_path):
    names = [
        "verifier/certificate/check.py",
        "verifier/report/html/document.py",
        "tests/certificate/version1/train.csv",
    ]
    command = ["git", "-c", "core.autocrlf=true", "checkout-index", f"--prefix={tmp_path}/", *names]
    subprocess.run(command, cwd=ROOT, check=True)
    assert not any(b"\r" in Path(name).read_bytes() for name in names)
