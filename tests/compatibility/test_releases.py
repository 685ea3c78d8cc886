"""Holds this commit to every recorded release. docs/development.md says what to do when one of these fails."""

import json

import pytest

from tests.compatibility.comparison import breaks
from tests.compatibility.expectations import CORRECTIONS, expected, recorded
from tests.compatibility.observations import OBSERVATIONS, RELEASES, lay_out


@pytest.mark.parametrize(("release", "name"), recorded())
def test_what_was_released_still_holds(release, name, tmp_path, monkeypatch):
    lay_out(RELEASES / release, tmp_path)
    monkeypatch.chdir(tmp_path)
    found = [f"{json.dumps(at)} {fault}" for at, fault in breaks(expected(release, name), OBSERVATIONS[name]())]
    if found:
        pytest.fail("\n".join([f"{name} differs from release {release}:", *found]), pytrace=False)


def test_every_case_has_a_record():
    assert {name for _, name in recorded()} == set(OBSERVATIONS)


def test_every_correction_is_of_a_record():
    corrections = [json.loads(path.read_text("utf-8")) for path in CORRECTIONS.glob("*.json")]
    named = {
        (correction["release"], change["record"]) for correction in corrections for change in correction["changes"]
    }
    assert named <= set(recorded())
