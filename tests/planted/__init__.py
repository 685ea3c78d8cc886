"""Errors to plant in a copy of the source. Each module of `areas` lists those of one area as `ERRORS`."""

import importlib
import pkgutil
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Planted:
    name: str
    file: str
    """Under verifier/."""
    text: str
    """It stands in the file exactly once."""
    replacement: str
    tests: str
    """Test files or pytest's ids under tests/, with spaces between. One must fail; the fewer, the quicker."""


def errors_by_area():
    areas = pkgutil.iter_modules([Path(__file__).parent / "areas"])
    return {area.name: importlib.import_module(f"{__name__}.areas.{area.name}").ERRORS for area in areas}
