import pandas as pd
import pytest

from tests.temporal.panels import WORKED, frame_of, panel_of, records
from verifier import InputError
from verifier.temporal.panel import Panel

COLUMNS = {"id": "id", "time": "time", "label": "given"}


def carried(rows):
    return Panel(pd.DataFrame(rows, columns=["id", "time", "given"]), **COLUMNS, carry_forward=True)


def test_carrying_forward_gives_everyone_their_first_answer():
    panel = carried([(1, 3, "b"), (1, 1, None), (1, 2, "a"), (1, 4, ""), (2, 4, "b")])
    assert panel.to_frame().fillna("?").to_numpy().tolist() == [
        ["1", 2, "a", "a"],
        ["1", 3, "a", "b"],
        ["1", 4, "a", "?"],
        ["2", 4, "b", "b"],
    ]
    assert panel.times == (2, 3, 4)
    assert "Left out 1 row" in panel.notes[0]


@pytest.mark.parametrize("again", [(1, "2020-01-31"), (" 1", "31 Jan 2020"), ("1.0", "2020-01-31")])
def test_a_duplicate_person_and_time_names_both_rows(again):
    with pytest.raises(InputError, match=r"row 2 \(from 0\): a duplicate of row 0 .* '1' appears twice"):
        carried([(1, "2020-01-31", "a"), (2, "2020-01-31", "a"), (*again, "b")])


def test_ids_are_text():
    assert carried([("007", 1, "a"), ("7", 1, "a")]).people == 2
    merged = carried([("p1", 1, "a"), ("P1 ", 2, "a")])
    assert merged.people == 1
    assert "are one person" in merged.notes[0]


@pytest.mark.parametrize(("given", "truth"), [("Yes", " yes"), (1, 1.0), ("1", 1), (True, 1), ("TRUE", True)])
def test_spellings_of_one_label_agree(given, truth):
    assert panel_of([(1, 1, given, truth)]).confusion(1).accuracy() == 1


def test_doubtful_labels_are_never_silent():
    with pytest.raises(InputError, match="both '01' and '1'"):
        panel_of([(1, 1, "01", "1")])
    assert "--na 'NA'" in panel_of([(1, 1, "a", "NA"), (2, 1, "a", "a")]).notes[0]
    assert "no label in common" in panel_of([(1, 1, "M", "male")]).notes[0]
    assert panel_of([(1, 1, "None", "None")]).notes == ()


def test_a_renamed_label_is_not_a_change():
    rows = [(1, 1, "FE", "FE"), (1, 2, "FE", "college")]
    assert panel_of(rows).confusion(2).accuracy() == 0
    assert panel_of(rows, renames={"fe": "college"}).confusion(2).accuracy() == 1


def test_index_levels_and_other_cases_name_columns():
    frame = frame_of(records(WORKED)).set_index(["id", "time"])
    assert Panel(frame, id="ID", time="time ", label="Given", truth="truth").temporal_joint().pairs == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one source of truth"),
        ({"truth": "truth", "carry_forward": True}, "exactly one source of truth"),
        ({"truth": "truht"}, "no column 'truht'. Did you mean 'truth'"),
        ({"truth": "truth", "time": "id"}, "both the id and the time"),
        ({"truth": "given", "label": "truth"}, "row 9 .*missing"),
        ({"probabilities": "p_"}, "a column of probabilities for each label"),
        ({"truth": "truth", "period": "week"}, "Choose from"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        Panel(frame_of(records(WORKED)), **COLUMNS | options)


def test_unusable_tables():
    with pytest.raises(InputError, match="has 0 rows"):
        carried([])
    with pytest.raises(InputError, match="every cell is empty"):
        carried([(1, 1, None)])
    with pytest.raises(InputError, match="1,001 different values"):
        carried([(row, 1, row) for row in range(1001)])
