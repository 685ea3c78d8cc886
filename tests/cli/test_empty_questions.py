"""An answer that is robust only because the question was empty says so first."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, run, words
from tests.cli.staff import CLASSES, NEW, SIGNS, TRAIN, design, influence
from verifier.cli import chunks

PRICES = "train.csv new.csv --label price --id person --features years,rating,sex"
YES = f"{CLASSES} --positive yes"


@pytest.fixture(autouse=True)
def prices(files):
    train = TRAIN.assign(price=(TRAIN["wage"] * 20_000).round(), w=(TRAIN["branch"] != "north") * 1000)
    Path("train.csv").write_text(train.to_csv(index=False))
    north = TRAIN["person"][TRAIN["branch"] == "north"]
    Path("checks.csv").write_text("id,verified_label\n" + "".join(f"{name},confirmed\n" for name in north))


def only_caution(command):
    (caution,) = document(command)["settings"]["cautions"]
    assert words(command).startswith(caution)
    return caution


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (f"{CLASSES} --budget 0", "the budget comes to 0"),
        (f"{CLASSES} --budget 1%", "1% of 60 rows rounds down to 0"),
        (f"{CLASSES} --budget 0 --only n1", "the budget comes to 0"),
        (f"{CLASSES} --budget 5 --where branch=north --verified checks.csv", "no training row eligible"),
        (f"{CLASSES} --budget 5 --where branch=south --suspects checks.csv", "no training row eligible"),
        (f"{YES} --budget 5 --where promoted=yes --direction promote", "every eligible row is 'yes'"),
        (f"{YES} --budget 5 --where promoted=no --direction demote", "every eligible row is 'no'"),
        (f"{CLASSES} --budget 5 --where branch=north --weight w", "a weight of 0"),
        (f"{CLASSES} --budget 5 --budget-by sex --group-budget male=0 --group-budget female=1%", "budget comes to 0"),
        (f"{CLASSES} --budget 5 --budget-by sex --group-budget female=1%", "rounds down to 0 for 'female'"),
        (f"{CLASSES} --budget 5 --threshold 50", "No score reaches the threshold of 50"),
        (f"certify {PRICES} --budget 5 --delta 0 --epsilon 1000", "the delta is 0"),
        (f"certify {PRICES} --budget 5 --delta 0:9000 --direction demote --epsilon 1000", "no room to demote"),
        (f"certify {PRICES} --budget 5 --delta 0.2 --epsilon 1000", "The delta is tiny: at most 0.2"),
        (f"certify {PRICES} --budget 5 --delta=-0.2:9000 --direction demote --epsilon 1000", "at most 0.2"),
        (f"certify {PRICES} --budget 5 --delta 1e9 --epsilon 1000", "The delta is huge"),
        (f"certify {PRICES} --budget 5 --delta 9000 --epsilon 1e7", "Epsilon is huge"),
        (f"certify {PRICES} --budget 5 --delta 9000 --epsilon 0.05", "Epsilon is tiny"),
        (f"certify {PRICES} --budget 5 --delta 9000 --threshold 300", "No score reaches the threshold of 300"),
        (f"gap {PRICES} --budget 5 --delta 0.2 --group sex=male", "The delta is tiny"),
        ("coefficients train.csv --label price --features years --budget 5 --delta 0.2", "The delta is tiny"),
        ("contrast train.csv --label promoted --features sex --budget 0 --category sex=male --against female", "to 0"),
        (f"curve {PRICES} --delta 0.2 --epsilon 1000", "The delta is tiny"),
        (f"curve {PRICES} --delta 9000 --epsilon 1000 --budgets 1%", "the budget comes to 0"),
        (f"curve {PRICES} --delta 0:9000 --epsilon 1000", "On the line 'demote': nothing was tested"),
        (f"tune {PRICES.replace('new', 'train')} --budget 0 --delta 9000 --epsilon 1000 --ridges 1", "comes to 0"),
        (f"recheck {PRICES} --budget 5 --delta 0.2 --epsilon 1000", "The delta is tiny"),
    ],
)
def test_the_caution_comes_first(command, says):
    assert says in only_caution(command)


@pytest.mark.parametrize(
    ("sections", "says"),
    [
        ('[[spurious]]\nbudget = "1%"', "Nothing was tested: no row may be spurious"),
        ('[[spurious]]\nbudget = 2\nwhere = "branch=north"', "every eligible row has a weight of 0"),
        ("[[missing]]\nbudget = 0\nweight = 1000", "no row may be missing"),
        ("[[missing]]\nbudget = 1\nweight = 1", "weight is tiny"),
        ("[[features]]\ndelta.years = 0", "no feature may be wrong"),
        ("[[features]]\ndelta.years = 0.001\ndelta.rating = 0.1", "in the values of 'years'"),
        ("[[labels]]\nbudget = 0\n[[spurious]]\nbudget = 1", "Part of the question is empty: no label may be wrong"),
    ],
)
def test_under_an_errors_file(sections, says):
    Path("errors.toml").write_text(f"version = 1\n{sections}\n")
    assert says in only_caution(f"{CLASSES} --weight w --errors errors.toml --only n1")


@pytest.mark.parametrize(
    "command",
    [
        f"{CLASSES} --budget 1",
        f"{CLASSES} --budget 5 --budget-by sex --group-budget male=0",
        f"{CLASSES} --errors errors.toml --only n1",
        f"certify {PRICES} --budget 5 --delta 9000 --epsilon 1000",
        f"certify {PRICES} --budget 1 --delta 9000 --threshold 300000 --only n1",
        CLASSES.replace("certify", "curve"),
    ],
)
def test_a_real_question_has_no_caution(command):
    Path("errors.toml").write_text("version = 1\n[[spurious]]\nbudget = 1\n")
    done = run(f"{command} --format json")
    assert "cautions" not in done.stdout
    assert "tested" not in done.stderr


def test_the_threshold_caution_has_the_training_scores_and_must_hold_in_every_chunk(monkeypatch):
    fitted = influence(design(TRAIN)) @ SIGNS
    command = f"{CLASSES} --budget 1 --threshold 50"
    assert only_caution(command).endswith(f"from {fitted.min():.4g} to {fitted.max():.4g}.")
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 5)
    Path("new.csv").write_text(NEW.assign(rating=[1000, *NEW["rating"][1:]]).to_csv(index=False))
    done = run(f"{command} --format json")
    assert "threshold of" not in done.stdout + done.stderr


def test_csv_and_the_report_have_it_first():
    done = run(f"{CLASSES} --budget 1% --format csv --report page.html")
    caution = only_caution(f"{CLASSES} --budget 1%")
    assert done.stderr.startswith(f"Note: {caution}")
    page = Path("page.html").read_text()
    assert unescape(re.sub("<[^>]*>", "", page.partition("<main>")[2])).strip().startswith(caution)
    assert page.count(caution) == 1


def test_python_has_it_first():
    model, X = verifier.fit(TRAIN[["years"]], TRAIN["promoted"]), NEW[["years"]]
    errors = verifier.LabelErrors(5, where=np.zeros(len(TRAIN), dtype=bool))
    for answer in (
        model.certify(X, errors),
        model.coefficients(errors),
        verifier.curve(model, X, errors),
        verifier.recheck(model, X, errors, 3),
        verifier.tune(model, TRAIN[["years"]], TRAIN["promoted"], errors, ridges=[1]),
    ):
        caution = answer.notes[0]
        assert caution.startswith("Nothing was tested")
        assert repr(answer).partition(": ")[2].startswith(caution)
        assert answer._repr_html_().startswith(f"<div><p><b>{caution}</b>")


def test_a_plot_has_it_on_top():
    model = verifier.fit(TRAIN[["years"]], TRAIN["promoted"])
    curve = verifier.curve(model, NEW[["years"]], budgets=[0], box=False)
    assert verifier.plot(curve).texts[0].get_text() == curve.notes[0]


def test_nothing_was_tested_exactly_when_no_coefficient_can_move():
    random, seen = np.random.default_rng(0), set()
    for _ in range(60):
        weights = np.append(random.integers(0, 2, 3), 1)
        model = verifier.fit(pd.DataFrame({"x": [1, 2, 4, 8]}), [0, 1, 0, 1], sample_weight=weights)
        errors = verifier.LabelErrors(
            int(random.integers(0, 4)),
            where=random.random(4) < 0.7,
            direction=random.choice(["both", "promote", "demote"]),
            groups=["a", "a", "b", "b"],
            group_budgets={"a": int(random.integers(0, 2)), "b": int(random.integers(0, 2))},
        )
        result = model.coefficients(errors, arithmetic="rational")
        frame = result.to_frame()
        still = bool((frame["exact_lower"] == frame["exact_upper"]).all())
        assert any(note.startswith("Nothing was tested") for note in result.notes) == still
        seen.add(still)
    assert seen == {True, False}
