import csv
import io

import pytest

from verifier import InputError
from verifier.tables.output import whole_file, write_csv


def test_csv_disarms_formulas_and_leaves_numbers():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"]
    harmless = ["-1", "+1.5e3", "-74/15", "a=b", 'say "x", y']
    stream = io.StringIO()
    write_csv(stream, [formulas, [*harmless, -0.1 - 0.2, None]])
    assert list(csv.reader(io.StringIO(stream.getvalue()))) == [
        ["'" + text for text in formulas],
        [*harmless, "-0.30000000000000004", ""],
    ]


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    path.chmod(0o600)

    def write(interrupted):
        with whole_file(path) as stream:
            stream.write("new")
            stream.flush()
            assert path.read_text() == "old"
            if interrupted:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(interrupted=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]
    write(interrupted=False)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "new")]
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("name", "message"), [("", "is a folder"), ("absent/out.csv", "cannot be written")])
def test_a_place_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(InputError, match=message), whole_file(tmp_path / name):
        pass


def test_a_line_break_in_a_cell_cannot_start_a_row_with_a_formula():
    stream = io.StringIO(newline="")
    write_csv(stream, [["a\r=1", "b\n=2"], ["c", "d"]])
    assert stream.getvalue() == '"a\r=1","b\n=2"\nc,d\n'
