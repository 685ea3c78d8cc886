"""`--anonymous`: nothing in the folder names a training row or gives its place in the file."""

import re
from pathlib import Path

import pytest

import verifier
from tests.certificate.oracle import Draft, falsehood
from tests.certificate.test_commands import BOTH, CERTIFY, TRAIN, contents, run, write_files
from tests.certificate.test_writer import APPROVED, LOANS
from tests.cli.commands import overriding
from verifier.certificate.check import Certificate


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files()
    Path("listed.csv").write_text("person\np2\np5\n")
    Path("verified.csv").write_text("person,verified_label\np3,no\n")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--where person!=p1|p6 --where age>29",
        "--suspects listed.csv",
        "--verified verified.csv",
        "--budget all --budget-by branch --group-budget north=1",
    ],
)
def test_no_id_is_left_and_the_claims_are_the_same(options):
    command = overriding(CERTIFY, options)
    run(f"{command} --certificate named")
    assert "may identify people" in run(f"{command} --certificate out --anonymous").stderr
    assert re.search(rb"\bp[1-7]\b", contents("named")["train.csv"])
    assert not any(re.search(rb"\bp[1-7]\b", content) for content in contents("out").values())
    named, draft = Draft.read("named"), Draft.read("out")
    assert draft.top["decisions"] == named.top["decisions"]
    assert draft.train["income"] != named.train["income"]
    assert falsehood(draft) is None
    assert "IN ANY ORDER" in run(f"check out {BOTH}").stdout


def test_the_order_does_not_depend_on_the_files():
    run(f"{CERTIFY} --certificate first --anonymous")
    header, *rows = TRAIN.splitlines()
    Path("train.csv").write_text("\n".join([header, rows[0], *rows[:0:-1]]) + "\n")
    run(f"{CERTIFY} --certificate second --anonymous")
    assert contents("first")["train.csv"] == contents("second")["train.csv"]


def test_labels_that_changed_rows_are_found_although_each_column_has_the_same_cells():
    run(f"{CERTIFY} --certificate out --anonymous")
    Path("train.csv").write_text(TRAIN.replace("=1+1,yes", "=1+1,no").replace(",a,no", ",a,yes"))
    assert "row 2 of the file is not in the certificate" in run(f"check out {BOTH}", 1).stdout


def test_what_it_cannot_hide_is_refused():
    assert "Add --certificate" in run(f"{CERTIFY} --anonymous", 2).stderr
    grouped = overriding(CERTIFY, "--budget all --budget-by person --group-budget p1=1")
    assert "use that column" in run(f"{grouped} --certificate out --anonymous", 2).stderr
    assert not Path("out").exists()


def test_a_changed_dataset_follows_its_rows():
    errors = [verifier.SpuriousRows(1, where=LOANS.income < 3), verifier.LabelErrors(1, where=LOANS.income > 2)]
    result = verifier.fit(LOANS, APPROVED).certify(LOANS, errors)
    verifier.write_certificate(result, "out", anonymous=True)
    assert Draft.read("out").train["income"] != ["4", "3", "2.5", "1", "0.5", "0"]
    assert result.summary["fragile"] > 1
    assert f"{result.summary['fragile']} fragile" in Certificate(Path("out")).confirm()[-1]
    with pytest.raises(verifier.InputError, match="True or False"):
        verifier.write_certificate(result, "out", anonymous="no")
