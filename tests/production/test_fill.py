"""`--empty-cells fill` against a table that pandas filled."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import verifier
from tests.cli.commands import document, overriding, refusal, run
from tests.cli.staff import CLASSES, NEW, TRAIN, ends

COLUMNS = ["years", "rating", "sex"]
GAPS = TRAIN.assign(years=TRAIN.years.mask(TRAIN.index % 6 == 0), sex=TRAIN.sex.mask(TRAIN.index % 7 == 1))
NEW_GAPS = NEW.assign(**{name: NEW[name].mask(NEW.index % 5 == place) for place, name in enumerate(COLUMNS)})
FILL = f"{CLASSES} --budget 3 --empty-cells fill"


@pytest.fixture(autouse=True)
def with_gaps(files):
    GAPS.to_csv("train.csv", index=False)
    NEW_GAPS.to_csv("new.csv", index=False)


def by_pandas(frame):
    filling = {"years": GAPS.years.median(), "rating": GAPS.rating.median(), "sex": "none"}
    return frame[COLUMNS].fillna(filling).assign(flag=frame.years.isna())


def expected(**errors):
    model = verifier.fit(by_pandas(GAPS), GAPS.promoted)
    frame = model.certify(by_pandas(NEW_GAPS), verifier.LabelErrors(3, **errors)).to_frame()
    return pytest.approx(frame[["score", "lower", "upper"]].to_numpy(), abs=1e-8)


def test_every_row_is_kept_and_the_filling_is_stated(monkeypatch):
    monkeypatch.setattr("verifier.cli.chunks.CHUNK_ROWS", 1)
    found = document(FILL)
    assert ends(found) == expected()
    assert found["settings"]["training_rows"] == 60
    (stated,) = found["settings"]["assumptions"]
    assert f"10 cells of 'years' with the training median, {GAPS.years.median():g}, and a flag" in stated
    assert "9 cells of 'sex' as the category '(blank)'" in stated
    for command in (FILL, f"{FILL} --only n2"):
        notes = run(command).stderr
        assert "new.csv: filled 5 cells of 'years'" in notes
        assert f"5 cells of 'rating' with the training median, {GAPS.rating.median():g}, and no flag" in notes


@pytest.mark.parametrize("chunk_rows", [1, 100])
def test_a_median_that_passes_for_a_real_value_opens_the_result_with_a_caution(monkeypatch, chunk_rows):
    monkeypatch.setattr("verifier.cli.chunks.CHUNK_ROWS", chunk_rows)
    NEW_GAPS[:4].to_csv("new.csv", index=False)
    (caution,) = document(FILL)["settings"]["cautions"]
    assert caution.startswith("Some cases have no value for 'rating'")
    assert f"training median, {GAPS.rating.median():g}," in caution
    assert "cautions" not in document(f"{FILL} --only {NEW.person[0]},{NEW.person[2]}")["settings"]

    model, new = verifier.fit(GAPS[COLUMNS], GAPS.promoted, empty_cells="fill"), NEW_GAPS[:4]
    assert model.certify(new, verifier.LabelErrors(3)).notes[0] == caution
    assert model.gap(new, new.index < 2, new.index >= 2, verifier.LabelErrors(3)).notes[0] == caution


def test_conditions_see_the_blanks_and_not_the_filling():
    assert ends(document(f"{FILL} --where sex=")) == expected(where=GAPS.sex.isna())
    assert "the cell is empty" in refusal(f"{FILL} --where 'years>3'")


@pytest.mark.parametrize("kind", ["frame", "nullable", "category", "array"])
def test_python_fills_alike(kind):
    def given(frame):
        frame = frame[COLUMNS]
        kinds = {"nullable": frame.convert_dtypes(), "category": frame.astype({"sex": "category"})}
        return frame.to_numpy() if kind == "array" else kinds.get(kind, frame)

    before = given(GAPS)
    model = verifier.fit(before, GAPS.promoted, empty_cells="fill")
    frame = model.certify(given(NEW_GAPS), verifier.LabelErrors(3)).to_frame()
    assert frame[["score", "lower", "upper"]].to_numpy() == expected()
    assert pd.isna(before).sum().sum() == 19


def test_one_row_with_nothing_in_it():
    model = verifier.fit(GAPS[COLUMNS], GAPS.promoted, empty_cells="fill")
    assert model.certify(dict.fromkeys(COLUMNS), verifier.LabelErrors(0)).verdicts == ["robust"]


def test_a_blank_category_that_training_never_had_is_unknown():
    TRAIN.to_csv("train.csv", index=False)
    unknown = [row["verdict"] == "unknown" for row in document(FILL)["decisions"]]
    assert unknown == NEW_GAPS.sex.isna().tolist()


def test_neither_labels_nor_decisions_bear_on_the_filling():
    stated = document(FILL)["settings"]["assumptions"]
    NEW_GAPS.assign(years=NEW_GAPS.years * 9).to_csv("new.csv", index=False)
    assert document(overriding(FILL, "--label grade"))["settings"]["assumptions"] == stated


def test_a_marked_cell_is_filled_in_a_column_of_percentages():
    Path("train.csv").write_text("rate,y\n10%,0\n?,1\n20%,0\n70%,1\n40%,1\n")
    Path("new.csv").write_text("rate\n?\n")
    notes = run("certify train.csv new.csv --label y --budget 1 --na ? --empty-cells fill").stderr
    assert "new.csv: filled 1 cell of 'rate' with the training median, 0.3, and a flag" in notes


def test_what_cannot_be_filled_is_refused():
    assert "--empty-cells fill" in refusal(f"{CLASSES} --budget 3")
    GAPS.assign(promoted=GAPS.promoted.mask(GAPS.index == 3)).to_csv("train.csv", index=False)
    assert "row 5, column 'promoted': the cell is empty" in refusal(FILL)
    GAPS.assign(rating=np.nan).to_csv("train.csv", index=False)
    assert "'rating' has no values to fill it from" in refusal(FILL)
    with pytest.raises(verifier.InputError, match="the name of the flag"):
        verifier.fit(GAPS[COLUMNS].assign(**{"years (blank)": 1}), GAPS.promoted, empty_cells="fill")
    with pytest.raises(verifier.InputError, match="not a finite number"):
        verifier.fit([[1.0], [np.nan], [np.inf]], [0, 1, 0], empty_cells="fill")
