"""`--spurious-rows` and `--missing-rows`."""

from pathlib import Path

import pytest

from tests.cli.commands import document, refusal, words
from tests.cli.staff import CLASSES
from verifier.report import wording

TRIAL = "coefficients trial.csv --label gain --task regression --ridge 0 --only treated"


@pytest.mark.parametrize(
    ("flags", "text"),
    [
        ("--spurious-rows 5% --where sex=male", '[[spurious]]\nbudget = "5%"\nwhere = "sex=male"'),
        ("--missing-rows 2 --spurious-rows 2", "[[spurious]]\nbudget = 2\n[[missing]]\nbudget = 2"),
    ],
)
def test_the_flags_are_short_for_a_file(flags, text):
    Path("errors.toml").write_text(f"version = 1\n{text}\n")
    short, full = (document(f"{CLASSES} --arithmetic interval {each}") for each in (flags, "--errors errors.toml"))
    assert (short["decisions"], short["settings"]["errors"]) == (full["decisions"], full["settings"]["errors"])


def test_the_rows_that_must_go_are_counted_and_named():
    """The treated gain 1 to 40, and the others 18.2. Without the k highest, the difference is 2.3 − k/2."""
    lines = [f"1,{gain}" for gain in range(1, 41)] + ["0,18.2"] * 40
    Path("trial.csv").write_text("\n".join(["treated,gain", *lines]))
    text = words(f"{TRIAL} --spurious-rows 10")
    assert "It takes 5 spurious rows to make it change sign, and no fewer. With 5 rows removed" in text
    assert "removed 37 removed 38 removed 39 removed 40 removed 41 Assumptions" in text


@pytest.mark.parametrize(("kind", "verb"), [("spurious", "go"), ("missing", "be added")])
def test_an_open_bracket_as_a_sentence(kind, verb):
    settings = {"errors": [{"kind": kind}], "subject": "coefficients"}
    sentence = f"At least 20 rows must {verb} to make it change sign; 21 suffice."
    assert wording.needed_and_enough(settings, 20, 21) == sentence


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        ("--spurious-rows many", "--spurious-rows is 'many'"),
        ("--missing-rows all", "sets no limit"),
        ("--spurious-rows 1 --budget 1", "--budget does not go with --spurious-rows"),
        ("--missing-rows 1 --errors e.toml", "--missing-rows does not go with --errors"),
        ("--spurious-rows 1 --direction promote", "--direction does not go with --spurious-rows"),
        ("--missing-rows 1 --where sex=male", "--where does not go with --missing-rows"),
        ("--missing-rows 1 --weight hours", "under [[missing]]"),
        ("--spurious-rows 1 --model logistic", "label errors alone"),
    ],
)
def test_what_does_not_go_with_them_is_refused(flags, says):
    assert says in refusal(f"{CLASSES} {flags}")


def test_amounts_that_were_not_declared_are_pointed_to_the_task():
    assert "add --task regression" in refusal("coefficients train.csv --label wage --features years --spurious-rows 1")
