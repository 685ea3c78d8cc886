import datetime as dt

import numpy as np
import pytest

from tests.tables.files import table_of
from verifier import InputError
from verifier.tables.conditions import parse_condition, rows_where

PEOPLE = """race;age;debt;joined;a>b;rate
Black;39;<20%;2020-05-01;true;2,50
white;40;36;2021-01-01;false;1,0
black ;41.0;<20%;2019-12-31 08:00;true;
;9;A|B;2022-01-01;false;2,5
"""


def selected(tmp_path, *texts):
    table = table_of(tmp_path, PEOPLE)
    return np.flatnonzero(rows_where(table, [parse_condition(text, table) for text in texts])).tolist()


@pytest.mark.parametrize(
    ("texts", "rows"),
    [
        (["race=Black"], [0, 2]),
        ([" RACE == 'BLACK' "], [0, 2]),
        (["race!=black"], [1, 3]),
        (["race=Black|White"], [0, 1, 2]),
        (["race="], [3]),
        (["age>=40"], [1, 2]),
        (["age>40"], [2]),
        (["age<40"], [0, 3]),
        (["age<=40", "race=Black"], [0]),
        (["age=41|9"], [2, 3]),
        (["debt=<20%"], [0, 2]),
        (["debt=36"], [1]),
        (["debt=A|B"], [3]),
        (["joined<2020-05-01"], [2]),
        (["a>b=1"], [0, 2]),
        (["rate=2.5"], [0, 3]),
    ],
)
def test_conditions(tmp_path, texts, rows):
    assert selected(tmp_path, *texts) == rows


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["race=Blak"], "never has the value 'Blak'.* Did you mean 'Black'"),
        (["race!=Blak"], "never has the value"),
        (["race=Black|Asian"], "never has the value 'Asian'"),
        (["age"], "no comparison"),
        (["height>2"], "no column 'height'"),
        (["age>1,000"], "Give one number"),
        (["age>20+1"], "Give one number"),
        (["debt>20"], "row 2, column 'debt'"),
        (["rate>1"], "row 4, column 'rate': the cell is empty"),
        (["age>2020-01-01"], "not a date"),
        (["joined>2020-05"], "a date like"),
        (["joined>01/02/2020"], "a date like"),
        (["race=Black", "race=White"], "No row"),
    ],
)
def test_a_condition_that_may_be_a_slip_is_refused(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        selected(tmp_path, *texts)


DAYS = [dt.date(2023, 1, 15), dt.date(2023, 9, 1), dt.date(2022, 10, 2), dt.date(2024, 2, 29)]


def opened(tmp_path, cells, text):
    table = table_of(tmp_path, "opened;n\n" + "".join(f"{cell};1\n" for cell in cells))
    return parse_condition(text, table).holds(table).tolist()


@pytest.mark.parametrize(
    "pattern",
    ["%Y/%m/%d", "%d %b %Y", "%d.%m.%Y", "%m/%d/%Y 11:30 PM", "%Y%m%d", "%d-%b-%y", "%Y-%m-%dT23:00-08:00"],
)
def test_dates_compare_as_days_however_they_are_spelled(tmp_path, pattern):
    cells = [day.strftime(pattern) for day in DAYS]
    assert opened(tmp_path, cells, "opened<2023-09-01") == [day < DAYS[1] for day in DAYS]
    assert opened(tmp_path, cells, "opened<=1 Sep 2023") == [day <= DAYS[1] for day in DAYS]
    assert opened(tmp_path, [*cells, ""], "opened=2023-09-01") == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2023", "03/04/2023"], r"row 2, column 'opened'.*ambiguous. Write dates like"),
        (["2023-01-15", "Sep 2023"], "row 3.*not a date"),
        (["2023-02-30"], "not a date"),
        (["15-Jan-55"], "century"),
    ],
)
def test_unclear_dates_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        opened(tmp_path, cells, "opened<2023-09-01")


def test_a_remark_after_a_date_is_ordered_by_the_date_but_is_another_value(tmp_path):
    cells = ["2023-01-15", "2023-01-15 rerun", "9999-12-31"]
    assert opened(tmp_path, cells, "opened<2023-09-01") == [True, True, False]
    assert opened(tmp_path, cells, "opened!=2023-01-15") == [False, True, True]
    assert opened(tmp_path, cells, "opened=2023-01-15 rerun") == [False, True, False]
