"""The suite notices what would break a program, and lets the rest pass."""

import inspect
import json

import pytest

import verifier
from tests.compatibility import interface, program
from tests.compatibility.comparison import breaks
from tests.compatibility.expectations import expected
from tests.compatibility.observations import OBSERVATIONS, RELEASES, columns, lay_out
from tests.compatibility.plain import plain

RELEASE = "0.1.0"


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    lay_out(RELEASES / RELEASE, tmp_path)
    monkeypatch.chdir(tmp_path)


def places(name, found):
    return [at for at, _ in breaks(expected(RELEASE, name), found)]


@pytest.mark.usefixtures("workplace")
def test_a_renamed_field_is_a_break(monkeypatch):
    def renaming(command):
        done = program.run(command)
        return done._replace(output=done.output.replace("fewest_errors_status", "status"))

    monkeypatch.setattr("tests.compatibility.observations.run", renaming)
    assert places("commands/tie", OBSERVATIONS["commands/tie"]()) == [
        ("json", "decisions", 0, "fewest_errors_status"),
        ("json", "decisions", 1, "fewest_errors_status"),
        ("csv", "fewest_errors_status"),
    ]


def test_a_renamed_flag_and_a_newly_required_one_are_breaks(monkeypatch):
    commands = program.commands()
    options = {option.opts[0]: option for option in commands["gap"].params}
    options["--ridge"].opts, options["--id"].required = ["--penalty"], True
    monkeypatch.setattr(program, "commands", lambda: commands)
    assert places("flags", interface.flags()) == [("gap", "required"), ("gap", "flags", "--ridge")]


def test_a_name_that_leaves_the_public_list_is_a_break(monkeypatch):
    monkeypatch.setattr(verifier, "__all__", [name for name in verifier.__all__ if name != "tune"])
    assert places("signatures", interface.signatures()) == [("tune",)]


@pytest.mark.parametrize(
    ("today", "is_break"),
    [
        (lambda a, b=1, *, c="x": 0, False),
        (lambda a, b=1, more=None, *, first=0, c="x": 0, False),
        (lambda a=0, b=1, c="x": 0, False),
        (lambda a, more=None, b=1, *, c="x": 0, True),
        (lambda a, b=2, *, c="x": 0, True),
        (lambda a, b, *, c="x": 0, True),
        (lambda a, *, b=1, c="x": 0, True),
        (lambda a, b=1, *, renamed="x": 0, True),
        (lambda a, b=1, *, c="x", needed: 0, True),
    ],
)
def test_signatures(today, is_break):
    assert any(breaks("(a, b=1, *, c='x')", inspect.signature(today))) == is_break


@pytest.mark.parametrize(
    ("released", "today", "is_break"),
    [
        ({"a": 1, "b": 2}, {"a": 1, "b": 2, "c": 3}, False),
        ({"a": 1, "b": 2}, {"a": 1, "c": 3, "b": 2}, True),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        ([1], [1, 2], True),
        (0.5, 0.5 + 1e-13, False),
        (0.5, 0.5 + 1e-7, True),
        (1, 1.0, True),
        (1, True, True),
        (None, 0, True),
        ({"verdict": "fragile"}, {"verdict": "robust"}, True),
        ({"notes": ["One."]}, {"notes": ["Another.", "And more."]}, False),
        ({"assumptions": ["One."]}, {"assumptions": []}, True),
        ({"reason": ["", "too close"]}, {"reason": ["", "a tie"]}, False),
        ({"reason": ["", "too close"]}, {"reason": ["too close", ""]}, True),
        ({"reason": "too close"}, {"reason": None}, True),
        (columns("id\n007\n"), columns("id\n7\n"), True),
        (columns("score\n0.1\n"), columns("score,more\n0.10000000000000002,x\n"), False),
        ({"real": 1}, plain(object()), True),
    ],
)
def test_values(released, today, is_break):
    assert any(breaks(released, today)) == is_break


def test_a_correction_changes_one_value_and_must_quote_the_released_one(tmp_path):
    def corrected(was, reason="It was miscounted."):
        change = {"record": "commands/tie", "at": ["json", "summary", "robust"], "was": was, "is": 2}
        (tmp_path / "count.json").write_text(json.dumps({"release": RELEASE, "reason": reason, "changes": [change]}))
        return expected(RELEASE, "commands/tie", tmp_path)

    uncorrected = expected(RELEASE, "commands/tie", tmp_path)
    assert list(breaks(uncorrected, corrected(1))) == [(("json", "summary", "robust"), "was 1, is 2")]
    with pytest.raises(AssertionError, match="the record has 1"):
        corrected(0)
    with pytest.raises(AssertionError, match="gives no reason"):
        corrected(1, reason="")
