"""Files as users save them give the clean file's results, or a message that names the cause."""

import gzip
from pathlib import Path

import pytest

from tests.cli.commands import document, refusal, run
from tests.cli.staff import CLASSES, NEW, TRAIN

CERTIFY = f"{CLASSES} --budget 3"

WAYS = {
    "semicolons.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", encoding="utf-8-sig"),
    "tabs.tsv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.to_csv(index=False, sep="\t").encode())),
    "title.csv": lambda frame, path: path.write_text("Staff\n\n" + frame.to_csv(index=False).replace("\n", "\r\n\n")),
    "spaces.csv": lambda frame, path: path.write_text(frame.to_csv(index=False).replace(",", " , ")),
    "case.csv": lambda frame, path: (
        frame.assign(sex=frame["sex"].mask(frame.index % 7 == 0, frame["sex"].str.title()))
        .rename(columns=str.upper)
        .to_csv(path, index=False)
    ),
    "book.xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "book.ods": lambda frame, path: frame.to_excel(path, index=False),
    "table.dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "blanks.txt": lambda frame, path: frame.to_csv(path, index=False, sep=" "),
    "table.parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("name", WAYS)
def test_another_way_of_saving_gives_the_same_results(name):
    WAYS[name](TRAIN, Path(f"train-{name}"))
    WAYS[name](NEW, Path(f"new-{name}"))
    command = CERTIFY.replace("train.csv new.csv", f"train-{name} new-{name}")
    assert document(command)["decisions"] == document(CERTIFY)["decisions"]


def spoil(name, column, cell, encoding="utf-8"):
    frame = (TRAIN if name == "train.csv" else NEW).astype(object)
    frame.loc[3, column] = cell
    frame.to_csv(name, index=False, encoding=encoding)


@pytest.mark.parametrize("name", ["train.csv", "new.csv"])
@pytest.mark.parametrize(
    ("column", "cell", "says"),
    [
        ("years", "ten", "--na 'ten'"),
        ("years", "", "--empty-cells drop"),
        ("rating", "NaN", "not a finite number"),
        ("rating", "-inf", "not a finite number"),
        ("sex", " ", "the cell is empty"),
    ],
)
def test_a_bad_cell_is_named_with_its_remedy(name, column, cell, says):
    spoil(name, column, cell)
    message = refusal(CERTIFY)
    assert f"{name}, row 5, column '{column}'" in message
    assert says in message


def test_rows_left_out_are_counted_and_the_rest_is_as_without_them():
    spoil("train.csv", "years", "n/a")
    spoil("new.csv", "rating", "")
    command = f"{CERTIFY} --na N/A --empty-cells drop"
    found, done = document(command), run(command)
    assert "train.csv: left out 1 of 60 rows for a missing value in 'years' (row 5)" in done.stderr
    assert "1 training row and 1 case, for missing values" in done.stdout
    assert (found["settings"]["training_rows_left_out"], found["settings"]["decisions_left_out"]) == (1, 1)
    TRAIN.drop(index=3).to_csv("train.csv", index=False)
    NEW.drop(index=3).to_csv("new.csv", index=False)
    assert found["decisions"] == document(CERTIFY)["decisions"]


def test_another_encoding_must_be_named():
    spoil("new.csv", "person", "Zoë", encoding="cp1252")
    assert "new.csv, row 5: this is not utf-8 text" in refusal(CERTIFY)
    assert document(f"{CERTIFY} --encoding cp1252")["decisions"][3]["id"] == "Zoë"


def test_an_id_column_left_among_the_features_is_refused():
    assert "--id 'person'" in refusal("certify train.csv new.csv --label promoted --budget 1")


def test_columns_that_only_the_decisions_have_are_ignored():
    clean = document(CERTIFY)
    NEW.assign(promoted="?", remark="#N/A").iloc[:, ::-1].to_csv("new.csv", index=False)
    assert document(CERTIFY) == clean


@pytest.mark.parametrize("typed", ["O’Neil – east", "Ｏ'Ｎｅｉｌ - east", "O'Ne\u00adil -\u200b east"])
def test_look_alike_characters_are_one_category(typed):
    for name, frame in (("train.csv", TRAIN), ("new.csv", NEW)):
        frame.replace("west", "O'Neil - east").to_csv(name, index=False)
    clean = document(f"{CERTIFY} --features branch")["decisions"]
    for name, frame in (("train.csv", TRAIN), ("new.csv", NEW)):
        frame.replace("west", typed).to_csv(name, index=False)
        assert document(f"{CERTIFY} --features branch")["decisions"] == clean


def test_a_full_stop_makes_no_new_class_unless_asked():
    spoil("train.csv", "sex", "male.")
    assert "'male.' and 'male' are read as different values" in run(CERTIFY).stderr
    spoil("train.csv", "promoted", "Yes.")
    assert "row 5, column 'promoted': 'Yes.' looks like a slip for 'yes'" in refusal(CERTIFY)
    assert document(f"{CERTIFY} --categorical promoted")["settings"]["classes"] == ["no", "yes", "Yes."]
