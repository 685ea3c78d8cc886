"""A change to the source must not leave a planted error without its place."""

from tests.planted import errors_by_area
from tests.planted.runner import ROOT


def test_each_error_has_one_place_and_names_tests_that_exist():
    errors = [error for listed in errors_by_area().values() for error in listed]
    assert errors
    for error in errors:
        assert (ROOT / "verifier" / error.file).read_text("utf-8").count(error.text) == 1, error.name
        for file, _, test in (each.partition("::") for each in error.tests.split()):
            assert f"def {test.partition('[')[0]}" in (ROOT / "tests" / file).read_text("utf-8"), error.name
