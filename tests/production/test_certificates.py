"""Certificates of filled tables and of saved models, held against the original files."""

import json
from pathlib import Path

import pytest

import verifier
from tests.cli.commands import run
from tests.cli.staff import TRAIN
from tests.production.test_fill import COLUMNS, GAPS, NEW_GAPS
from verifier.tables import fill

OPTIONS = "--label promoted --id person --features years,rating,sex --empty-cells fill"
CHECK = "check proof --train train.csv --decisions new.csv"


@pytest.fixture(autouse=True)
def with_gaps(files):
    GAPS.to_csv("train.csv", index=False)
    NEW_GAPS.to_csv("new.csv", index=False)


@pytest.mark.parametrize(
    "command",
    [
        "certify {} new.csv",
        "certify {} new.csv --where sex=",
        "certify {} new.csv --where sex!=male --where years!=0 --budget-by sex --group-budget =1",
        "gap {} new.csv --group sex=female",
        "coefficients {}",
    ],
)
def test_filled_tables_match_their_files_and_a_saved_model_writes_the_same(command):
    run(f"{command.format(f'train.csv {OPTIONS}')} --budget 3 --certificate proof")
    said = run(CHECK if "new.csv" in command else "check proof --train train.csv").stdout
    assert "FILLED: 10 cells of 'years'" in said
    assert ("FILLED: 5 cells of 'years'" in said) == ("new.csv" in command)
    run(f"fit train.csv {OPTIONS} --save m.verifier")
    Path("train.csv").unlink()
    run(f"{command.format('m.verifier')} --budget 3 --certificate again")
    for file in Path("proof").iterdir():
        assert file.read_bytes() == Path("again", file.name).read_bytes()


def test_a_writer_cannot_choose_the_filling(monkeypatch):
    with monkeypatch.context() as dishonest:
        dishonest.setattr(fill, "median", lambda values: 99.0)
        run(f"certify train.csv new.csv {OPTIONS} --budget 3 --certificate proof")
    run("check proof")
    for files in ("--train train.csv", "--decisions new.csv"):
        assert "'99' in the certificate" in run(f"check proof {files}", 1).output


@pytest.mark.parametrize("ids", ["", "--id person"])
def test_a_model_from_python_has_a_certificate_but_no_training_file(ids):
    model = verifier.fit(GAPS[COLUMNS], GAPS.promoted, sample_weight=GAPS.hours, empty_cells="fill")
    verifier.write_certificate(model.certify(NEW_GAPS, verifier.LabelErrors(3)), "direct")
    run("check direct")
    model.save("m.verifier", columns=TRAIN[["branch"]])
    run(f"certify m.verifier new.csv {ids} --budget 3 --where branch=north --certificate proof")
    assert json.loads(Path("proof/certificate.json").read_text())["sources"]["train"] is None
    assert "decisions.csv matches" in run("check proof --decisions new.csv").stdout
