"""The page for one person."""

import hashlib
import re
from pathlib import Path

import pytest

from tests.cli.commands import document, refusal, run
from tests.cli.staff import AMOUNTS, CLASSES, NEW, TRAIN
from verifier.report.html.notice import file_name


def page(name):
    return Path("pages", file_name(name)).read_text("utf-8")


def test_each_person_gets_their_own_count_and_nothing_about_others():
    command = f"{CLASSES} --budget 3 --where person!=t7 --only n1,n2,n3,n4,n5,n6 --by branch"
    found = document(f"{command} --notice pages --certificate proof")["decisions"]
    digest = hashlib.sha256(Path("proof/certificate.json").read_bytes()).hexdigest()
    assert {row["verdict"] for row in found} == {"robust", "fragile"}
    assert len(list(Path("pages").iterdir())) == 6
    for row in found:
        text = page(row["id"])
        assert f"decision in your case: promoted = {row['decision']}." in text
        assert f"It would take {row['fewest_errors']} wrong record" in text
        assert ("proved that this is not enough" in text) == (row["verdict"] == "robust")
        assert "among 59 of the 60 records" in text
        assert digest in text
        assert set(re.findall(r"\w+", text)) & {*TRAIN.person, *NEW.person} == {row["id"]}
        assert "<script" not in text
        assert "may not prove" not in text
        assert "were missing" not in text


def test_a_class_that_is_a_word_of_its_own_stands_alone():
    command = f"{CLASSES.replace('promoted', 'grade')} --budget 3 --only n1 --notice pages"
    [row] = document(command)["decisions"]
    assert f"decision in your case: {row['decision']}." in page("n1")


def test_an_id_is_text_in_the_page_and_never_a_path():
    ids = ["../up", "/etc/x", "CON", "con", "<b>x</b>", "a" * 300, "a" * 301, "é", "ü", ".", "-r"]
    NEW[: len(ids)].assign(person=ids).to_csv("new.csv", index=False)
    run(f"{CLASSES} --budget 3 --notice pages --only={','.join(ids)}")
    names = [path.name for path in Path("pages").iterdir()]
    assert len({name.lower() for name in names}) == len(ids)
    assert all(re.fullmatch(r"notice-[\w.-]{1,60}\.html", name, re.ASCII) for name in names)
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "pages", "train.csv"]
    assert "&lt;b&gt;x" in page("<b>x</b>")
    assert "No certificate was written" in page("con")


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        (
            f"{AMOUNTS} --budget 3 --log-label --delta 20% --epsilon 5% --format json",
            "move this estimate by more than 5%",
        ),
        (f"{CLASSES} --budget 3 --model logistic", "decision in your case"),
        (f"{CLASSES} --budget 0", "shows nothing about this decision"),
        (f"{CLASSES} --budget 60 --method box", "Nothing is proved about your result"),
        (f"{CLASSES} --budget 1 --where person=t1", "No number of errors of the kind"),
        (f"{CLASSES} --errors spurious.toml", "Up to 2 records that do not belong"),
        (f"{CLASSES} --errors spurious.toml --certificate proof", "may not prove all that this page says"),
        (f"{CLASSES} --budget 3 --empty-cells fill", "does not allow for details that were missing"),
        (f"{AMOUNTS} --budget 3 --delta 2 --epsilon 5", "estimate of wage in your case"),
        (f"{AMOUNTS} --budget 3 --delta=-5%:20% --epsilon 5", "off by up to 5% downward or 20% upward only"),
        (f"{AMOUNTS} --budget 3 --delta 2 --epsilon 0.1", "move this estimate by more than 0.1"),
        (f"{AMOUNTS} --budget 3 --delta 2 --threshold 1000", "at or below the limit of 1000"),
    ],
)
def test_the_page_says_what_was_asked(command, sentence):
    Path("spurious.toml").write_text("version = 1\n[[spurious]]\nbudget = 2\n")
    run(f"{command} --only n1 --notice pages")
    assert sentence in page("n1")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--notice pages", "Add --only"),
        ("--only n1 --notice pages --arithmetic float", "proves nothing"),
        ("--only n1 --notice new.csv/pages", "is a file"),
        ("--only n1 --notice proof/pages --certificate proof", "certificate's folder"),
    ],
)
def test_refusals_write_nothing(options, message):
    assert message in refusal(f"{CLASSES} --budget 3 {options}")
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "train.csv"]
