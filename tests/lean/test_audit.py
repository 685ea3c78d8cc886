"""The audit of the Lean project fails when it should."""

import subprocess

import pytest

from tests.lean.checkers import PROJECT, REQUIRED

pytestmark = pytest.mark.skipif(not REQUIRED, reason="part of `make proofs`")

CHEATS = """
theorem unfinished : 1 = 2 := sorry
theorem compiled : 2 ^ 10 = 1024 := by native_decide
axiom granted : False
theorem assumed : 1 = 2 := granted.elim
def other : Nat := 2
@[implemented_by other] def swapped : Nat := 1
theorem unused : 1 = 1 := rfl
"""


def test_planted_cheats_are_reported(tmp_path):
    """A project of one module of cheats, and one that nothing imports."""
    (tmp_path / "Verifier" / "Theorems").mkdir(parents=True)
    sources = {
        "lakefile.toml": 'name = "cheats"\n[[lean_lib]]\nname = "Verifier"\nroots = ["Verifier", "Main"]\n',
        "Audit.lean": (PROJECT / "Audit.lean").read_text(),
        "Main.lean": "",
        "Verifier.lean": "import Verifier.Theorems.Cheats\n",
        "Verifier/Theorems/Cheats.lean": CHEATS,
        "Verifier/Forgotten.lean": "",
    }
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "lean-toolchain").write_text((PROJECT / "lean-toolchain").read_text())
    subprocess.run(["lake", "build", "Verifier"], cwd=tmp_path, check=True, capture_output=True)
    audit = subprocess.run(["lake", "env", "lean", "Audit.lean"], cwd=tmp_path, capture_output=True, text=True)
    assert audit.returncode == 1
    for complaint in [
        "unfinished depends on the axiom sorryAx",
        "compiled depends on the axiom",
        "assumed depends on the axiom granted",
        "swapped is compiled from other code",
        "unused has no example",
        "Verifier.Forgotten is never imported",
    ]:
        assert complaint in audit.stdout
