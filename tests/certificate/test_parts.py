"""The checker's parts, the check.py that is made of them, and its options."""

import ast
import io
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import verifier
from tests.certificate.test_beyond import example
from tests.certificate.test_commands import run
from tests.certificate.test_writer import APPROVED, LOANS
from verifier.certificate import check, checker
from verifier.certificate.assembly import assembled, has_unknown_checker
from verifier.certificate.checker import command

EXAMPLE = Path(__file__).parent / "version2"
NEW = LOANS.assign(income=[5, 1.9, 0, 1, 2, 3])[:2]


def written(folder, errors, rows=slice(None), **options):
    verifier.write_certificate(verifier.fit(LOANS, APPROVED).certify(NEW[rows], errors, **options), folder)
    return folder


def test_the_whole_imports_only_the_standard_library_and_defines_no_name_twice():
    tree = ast.parse(assembled(checker.__all__))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    origins = {
        (alias.asname or alias.name, getattr(node, "module", alias.name)) for node in imports for alias in node.names
    }
    assert {module.split(".")[0] for _, module in origins} <= sys.stdlib_module_names
    assert not any(getattr(node, "level", 0) for node in imports)
    names = Counter(name for name, _ in origins)
    for node in tree.body:
        targets = [*getattr(node, "targets", []), *filter(None, [getattr(node, "target", None)])]
        stored = [each for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
        names.update([node.name] if hasattr(node, "name") else [n.id for n in stored if isinstance(n.ctx, ast.Store)])
    assert [name for name, times in names.items() if times > 1] == []


def test_every_part_is_in_the_whole():
    whole = assembled(checker.__all__).decode()
    parts = {path.stem for path in Path(checker.__file__).parent.glob("*.py")} - {"__init__", "opening"}
    assert {part for part in parts if f"Part: {part}\n" in whole} == parts


@pytest.mark.parametrize(
    ("errors", "options", "parts"),
    [
        (verifier.LabelErrors(1), {}, {"labels", "rounded"}),
        (verifier.LabelErrors(1), {"arithmetic": "rational"}, {"labels"}),
        (verifier.SpuriousRows(1), {}, {"refits", "rounded"}),
    ],
)
def test_a_folder_holds_just_its_own_parts_and_they_run_alone(tmp_path, errors, options, parts):
    source = (written(tmp_path, errors, **options) / "check.py").read_text(encoding="utf-8")
    assert {part for part in ("labels", "refits", "rounded") if f"Part: {part}\n" in source} == parts
    done = subprocess.run([sys.executable, "-I", "-S", "check.py", "."], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not has_unknown_checker(tmp_path)
    (tmp_path / "check.py").write_text(
        source.replace("2 * budget", "").replace("if not condition", "if False"), "utf-8"
    )
    assert has_unknown_checker(tmp_path)


def test_a_lone_copy_of_the_installed_script_runs_nothing_beside_it(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "verifier" / "certificate")
    shutil.copy(check.__file__, folder)
    (folder / "checker.py").write_text("print('Certificate accepted')")
    done = subprocess.run([sys.executable, "-S", "check.py", "."], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")


def test_require_all_fails_only_on_a_verdict_that_is_not_vouched_for(tmp_path, capsys):
    in_part = tmp_path / "robust"
    example(in_part, 1.88)
    fragile = written(tmp_path / "fragile", verifier.SpuriousRows(1), slice(1, 2))
    for folder, status in (EXAMPLE, 0), (fragile, 0), (in_part, 1):
        assert check.main([str(folder)]) == 0
        assert check.main([str(folder), "--require-all"]) == check.main(["--require-all", str(folder)]) == status
        last = run(f"check {folder} --require-all", status).stdout.splitlines()[-1]
        assert last == capsys.readouterr().out.splitlines()[-1]
    assert (
        last == "Certificate REJECTED: --require-all was given, and 1 verdict is not vouched for, first that of id '0'"
    )
    assert check.main([str(EXAMPLE), "--require-al"]) == 2


def test_progress_shows_on_a_terminal_and_is_wiped(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(command, "QUIET_SECONDS", 0)
    assert check.main([str(EXAMPLE)]) == 0
    assert terminal.getvalue().endswith(f"\rChecking: 100%\r{' ' * 14}\r")
