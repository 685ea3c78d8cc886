"""Blank groups, headers as people type them, and amounts under `--errors`."""

from pathlib import Path

import pytest

import verifier
from tests.cli.commands import document, refusal, run
from tests.cli.staff import AMOUNTS, CLASSES, TRAIN


@pytest.mark.parametrize(("blank", "named"), [("a", "a"), ("", "z")])
def test_blanks_are_a_group(blank, named):
    command = "certify g.csv g.csv --label y --features x --budget 1 --budget-by g --group-budget"
    Path("g.csv").write_text("g,x,y\na,1,0\nz,2,0\nb,3,1\na,4,1\n")
    expected = document(f"{command} {named}=0")["decisions"]
    Path("g.csv").write_text("g,x,y\na,1,0\n,2,0\nb,3,1\na,4,1\n")
    assert document(f"{command} {blank}=0 --certificate proof")["decisions"] == expected
    run("check proof --train g.csv --decisions g.csv")


@pytest.mark.parametrize("blank", ["", None, float("nan")])
def test_blanks_are_a_group_in_python(blank):
    errors = verifier.LabelErrors(1, groups=["a", None, "", float("nan")], group_budgets={blank: "100%"})
    result = verifier.fit([[1], [2], [3], [4]], [0, 0, 1, 1]).certify([[1]], errors)
    assert result.settings["group_budgets"] == {"": 3}


@pytest.mark.parametrize("name", ["Verified Label", "verified-label", "VerifiedLabel"])
def test_a_verified_file_may_spell_its_header_freely_and_is_never_overwritten(name):
    Path("plain.csv").write_text("id,verified_label\nt1,yes\nt2,no\n")
    Path("typed.csv").write_text(f"ID,{name}\nt1,yes\nt2,no\n")
    command = f"{CLASSES} --budget 2"
    assert document(f"{command} --verified typed.csv") == document(f"{command} --verified plain.csv")
    assert "holds verified labels" in refusal(f"{command.replace('certify', 'recheck')} --output typed.csv")


def test_given_labels_are_compared_however_they_are_headed():
    wrong = "no" if TRAIN["promoted"][0] == "yes" else "yes"
    Path("typed.csv").write_text(f"id,Given Label,Verified Label\nt1,{wrong},confirmed\n")
    assert "is not this row's label" in refusal(f"{CLASSES} --budget 2 --verified typed.csv")
    Path("typed.csv").write_text("id,verified_label,Verified Label\nt1,,yes\n")
    assert "mean the same" in refusal(f"{CLASSES} --budget 2 --verified typed.csv")


@pytest.mark.parametrize(
    "command", [f"{AMOUNTS} --threshold 15", "coefficients train.csv --label years --features rating"]
)
def test_amounts_under_an_errors_file_ask_for_the_task(command):
    Path("errors.toml").write_text("version = 1\n[[spurious]]\nbudget = 1\n")
    said = refusal(f"{command} --errors errors.toml")
    assert "add --task regression" in said
    assert "--delta" not in said
    assert document(f"{command} --errors errors.toml --task regression")["settings"]["task"] == "regression"


def test_amounts_under_label_errors_ask_for_a_delta_in_the_file():
    Path("errors.toml").write_text("version = 1\n[[labels]]\nbudget = 1\n")
    assert "a delta under [[labels]] in errors.toml" in refusal(f"{AMOUNTS} --threshold 15 --errors errors.toml")
