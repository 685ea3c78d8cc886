"""The reader of saved models: files of version 1 open, and damage is refused."""

import json
from pathlib import Path

import pytest

import verifier
from tests.cli.commands import document
from tests.compatibility.comparison import breaks
from tests.production.fuzz import STORED, fuzz, parts, sealed

DATA = (STORED / "classes.verifier").read_bytes()


@pytest.mark.parametrize(("name", "rule"), [("classes", ""), ("amounts", "--delta 1 --epsilon 0.2")])
def test_stored_files_give_their_stored_results(name, rule):
    found = document(f"certify {STORED / name}.verifier {STORED / 'new.csv'} --budget 1 --where branch=north {rule}")
    stored = json.loads((STORED / f"{name}.json").read_text())
    assert not list(breaks(stored["decisions"], found["decisions"]))
    assert len(found["settings"]["assumptions"]) == stored["assumptions"]


def load(data):
    Path("m.verifier").write_bytes(data)
    return verifier.load("m.verifier")


def test_a_changed_byte_or_a_cut_is_refused():
    for place in [*range(40), *range(40, len(DATA), 29), len(DATA) - 1]:
        for damaged in (DATA[:place], DATA[:place] + bytes([DATA[place] ^ 1]) + DATA[place + 1 :], DATA + b"\n"):
            with pytest.raises(verifier.InputError, match="damaged"):
                load(damaged)


def test_what_a_later_version_wrote_is_not_guessed_at():
    top, arrays = parts(DATA)
    assert load(sealed(top, arrays)).task == "classification"
    for data, message in [
        (sealed(top, arrays, version=2), "format version 2"),
        (sealed(top | {"family": "forest"}, arrays), "Upgrade"),
        (sealed(top | {"offset": 1}, arrays), "fields of version 1"),
    ]:
        with pytest.raises(verifier.InputError, match=message):
            load(data)


def test_sizes_that_the_file_does_not_bear_out_are_refused():
    top, arrays = parts(DATA)
    many = [top["features"][0] | {"name": f"x{number}"} for number in range(4000)]
    for data, message in [
        (sealed(top | {"rows": 10**12, "labels": [0, 10**12]}, arrays), "outside the file"),
        (sealed(top | {"features": many}, arrays), "outside the file"),
        (sealed(top | {"ridge": "1e999999999"}, arrays), "malformed"),
        (sealed(b"[" * 10**6, arrays), "not JSON"),
    ]:
        with pytest.raises(verifier.InputError, match=message):
            load(data)


def test_a_short_fuzzing_run(tmp_path):
    counts, _ = fuzz(80, 0, tmp_path)
    assert counts["refused"] > 40
    assert counts["answered"] > 0
