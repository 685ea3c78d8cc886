from pathlib import Path

import numpy as np
import pytest

import verifier
from tests.cli.commands import document, refusal
from tests.cli.staff import AMOUNTS, CLASSES, NEW, TRAIN, ends

WAGES = f"{AMOUNTS} --epsilon 0.3"
FEATURES = ["years", "rating", "sex"]
WOMEN = (TRAIN.sex == "female").to_numpy()
MIXED = 'version = 1\n[[features]]\ndelta.rating = 0.1\n[[missing]]\nbudget = 1\nfixed = { sex = "female" }\n'


def stated(command, text):
    Path("errors.toml").write_text(f"version = 1\n{text}\n")
    return f"{command} --errors errors.toml"


@pytest.mark.parametrize(
    ("command", "text", "flags"),
    [
        (f"{CLASSES} --positive yes", 'budget = 3\ndirection = "Promote"', "--budget 3 --direction promote"),
        (CLASSES, 'budget = 3\nwhere = ["sex=male", "years<20"]', "--budget 3 --where sex=male --where 'years<20'"),
        (WAGES, 'budget = "all"\ndelta = "0:0.5"', "--budget all --delta 0:0.5"),
        (
            CLASSES,
            'budget = 4\nbudget_by = "sex"\ngroup_budgets = { female = 3, male = 1 }',
            "--budget 4 --budget-by sex --group-budget female=3 --group-budget male=1",
        ),
    ],
)
def test_label_options_mean_what_their_flags_mean(command, text, flags):
    assert document(stated(command, f"[[labels]]\n{text}"))["decisions"] == document(f"{command} {flags}")["decisions"]


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        (
            '[[labels]]\nbudget = 5\ndelta = [0, { column = "hours" }]',
            verifier.LabelErrors(5, delta=(0, TRAIN.hours.to_numpy())),
        ),
        (
            '[[labels]]\nbudget = 5\ndelta_by = "sex"\ndelta = { Female = [0, 2], male = 1 }',
            verifier.LabelErrors(5, delta=(np.where(WOMEN, 0, -1), np.where(WOMEN, 2, 1))),
        ),
        (
            '[[features]]\nbudget = 4\nwhere = "sex=female"\ndelta = { years = [-1, 0], rating = 0.1 }',
            verifier.FeatureErrors({"years": (-1, 0), "rating": 0.1}, 4, where=WOMEN),
        ),
        (
            '[missing]\nbudget = 2\ndomain = { years = [0, 5], sex = ["male"] }\nlabel = [10, 12]',
            verifier.MissingRows(2, domain={"years": (0, 5), "sex": ["male"]}, label=(10, 12)),
        ),
        (
            '[[spurious]]\nbudget = 2\nwhere = "sex=female"\n[[spurious]]\nbudget = 1\nwhere = "sex=male"',
            [verifier.SpuriousRows(2, where=WOMEN), verifier.SpuriousRows(1, where=~WOMEN)],
        ),
    ],
)
def test_a_file_gives_what_python_gives(text, errors):
    model = verifier.fit(TRAIN[FEATURES], TRAIN.wage, task="regression")
    expected = model.certify(NEW[FEATURES], errors, epsilon=0.3).to_frame()
    assert ends(document(stated(WAGES, text))) == pytest.approx(expected[["score", "lower", "upper"]].to_numpy())


def test_a_file_from_windows_reads_like_a_plain_one():
    Path("plain.toml").write_text(MIXED)
    Path("windows.toml").write_text(MIXED, encoding="utf-8-sig", newline="\r\n")
    assert document(f"{WAGES} --errors windows.toml") == document(f"{WAGES} --errors plain.toml")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "names no errors"),
        ("[[spurius]]\nbudget = 1", "not a section"),
        ("[[spurious]]\nbudgte = 1", "no key 'budgte'"),
        ("[[spurious]]", "no budget"),
        ("[[spurious]]\nbudget = 1%", "not valid TOML"),
        ("[[spurious]]\nbudget = -1", "budget"),
        ("[[spurious]]\nbudget = 1\nwhere = 3", "where is"),
        ("[[spurious]]\nbudget = 1\n[[spurious]]\nbudget = 2", "cover the same rows"),
        ("[[features]]\ndelta = 5", "a delta for each noisy column"),
        ("[[features]]\ndelta.sex = 1", "holds categories"),
        ("[[features]]\ndelta.yaers = 1", "yaers"),
        ("[[features]]\ndelta.years = [1, 2, 3]", "two ends"),
        ("[[features]]\ndelta.years = nan", "A delta"),
        ('[[features]]\ndelta_by = "sex"\ndelta.years = { male = 1 }', "no delta for 'female'"),
        ('[[missing]]\nbudget = "all"', "sets no limit"),
        ('[[missing]]\nbudget = 1\nfixed = { sex = "other" }', "never seen in training"),
        ("[[missing]]\nbudget = 1\ndomain = { years = [9, 1] }", "low end first"),
    ],
)
def test_a_wrong_file_is_refused_with_its_name_and_the_cause(text, says):
    message = " ".join(refusal(stated(WAGES, text)).split())
    assert "errors.toml" in message
    assert says in message


@pytest.mark.parametrize("first", ["", "version = 2", "version = true"])
def test_only_a_known_version_is_read(first):
    Path("errors.toml").write_text(f"{first}\n[[spurious]]\nbudget = 1\n")
    assert "version = 1" in refusal(f"{WAGES} --errors errors.toml")
