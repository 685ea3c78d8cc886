"""`verifier gap` and `verifier contrast`."""

import numpy as np
import pytest

from tests.cli.commands import document, overriding, records, refusal, run, words
from tests.cli.staff import NEW, TRAIN, design, ends, influence, ranges

MODEL = "--label wage --id person --features years,rating,sex --delta 3 --budget 5"
GAP, CONTRAST = f"gap train.csv new.csv {MODEL}", f"contrast train.csv {MODEL}"
WAGES = TRAIN["wage"].to_numpy()
WOMEN, NORTH = NEW["sex"] == "female", NEW["branch"] == "north"


def assert_exact(found, z):
    assert ends(found) == pytest.approx(ranges(z, WAGES, -3, 3, 5), abs=1e-6)
    fewest = 1 + int((np.cumsum(-np.sort(-3 * abs(z[0]))) >= abs(z[0] @ WAGES)).argmax())
    assert found["decisions"][0]["fewest_errors"] == len(found["witnesses"][0]["rows"]) == fewest
    return fewest


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        ("--group sex=female", WOMEN, ~WOMEN),
        ("--group 'years<10'", NEW["years"] < 10, NEW["years"] >= 10),
        ("--group branch=north --group sex=female --against branch=south", NORTH & WOMEN, NEW["branch"] == "south"),
    ],
)
def test_a_gap_is_exact_and_its_certificate_is_accepted(options, first, second):
    found = document(f"{GAP} {options} --certificate proof")
    assert_exact(found, influence((design(NEW[first]).mean(axis=0) - design(NEW[second]).mean(axis=0))[None]))
    assert found["settings"]["comparison"]["sizes"] == [first.sum(), second.sum()]
    assert "Certificate accepted: 1 claim" in run("check proof --train train.csv --decisions new.csv").stdout


@pytest.mark.parametrize("ridge", [0.0, 1.0])
def test_a_contrast_is_exact_and_its_certificate_is_accepted(ridge):
    command = f"{CONTRAST} --ridge {ridge} --category SEX=Female --against male"
    z = influence(np.array([[0, 0, 0, 1, -1]]), ridge=ridge)
    fewest = assert_exact(document(f"{command} --certificate proof"), z)
    assert "Certificate accepted: 1 claim" in run("check proof --train train.csv").stdout
    text = words(command)
    assert f"the model predicts {-z[0] @ WAGES:.3f} less for sex=female than for sex=male" in text
    assert f"It takes {fewest} wrong labels to make it vanish or reverse" in text
    assert [row["decision"] for row in records(command)] == ["negative"]


def test_a_gap_in_words():
    text = words(f"{GAP} --group sex=male --against sex=female")
    assert f"for the {(~WOMEN).sum()} cases where sex=male than for the {WOMEN.sum()} cases where sex=female" in text
    run(overriding(GAP, "--group sex=male --budget all --fail-on fragile"), 1)


def test_blanks_and_shared_cases_are_pointed_out():
    NEW.assign(branch=["", *NEW["branch"][1:]]).to_csv("new.csv", index=False)
    assert "'branch!=north' includes 1 case with no value" in run(f"{GAP} --group branch=north").stderr
    assert f"have {WOMEN.sum()} cases in common" in run(f"{GAP} --group sex=female --against 'years>=0'").stderr


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (f"{GAP} --group sex=female --group branch=north", "--against"),
        (f"{GAP} --group sex=female --against sex!=male", "the same cases"),
        (f"{GAP} --group 'years>99'", "No row of new.csv meets"),
        (f"{GAP} --group 'years>=0'", "Every case"),
        (f"{CONTRAST} --category female --against male", "Write it like sex=female"),
        (f"{CONTRAST} --category sex=woman --against male", "Its values are 'female', 'male'"),
        (f"{CONTRAST} --category sex=male --against male", "must be another value"),
        (f"{CONTRAST} --category years=1 --against 2", "--categorical 'years'"),
        (f"{CONTRAST} --category branch=north --against south", "not among the model's features"),
    ],
)
def test_sides_that_cannot_be_compared_are_refused(command, says):
    assert says in refusal(command)
