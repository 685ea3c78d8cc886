"""Stata, SPSS, SAS and ARFF files, each read whole by its library."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from verifier.exceptions import InputError
from verifier.tables.arrow_types import arrow_column
from verifier.tables.categories import sort_key, value_key, value_text
from verifier.tables.source import Block, Column, Source
from verifier.tables.spelling import flags
from verifier.tables.table import marked_missing
from verifier.tables.text import quote, tidy

# Each extension's program, and its reader in pyreadstat.
FORMATS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}

# Stata counts these periods from the start of 1960: how many make a year, and how the one after `before` others is
# written. Its weeks start on 1 January, unlike ISO weeks, so they and half-years go by their starts.
_STATA_PERIODS: dict[str, tuple[int, Callable[[int, int], str]]] = {
    "h": (2, lambda year, before: f"{year}-{6 * before + 1:02}"),
    "q": (4, lambda year, before: f"{year}Q{before + 1}"),
    "m": (12, lambda year, before: f"{year}-{before + 1:02}"),
    "w": (52, lambda year, before: str(np.datetime64(year - 1970, "Y") + np.timedelta64(7 * before, "D"))),
}
# Dates and durations are numbers with a display format. Each format's origin, if it has one, and its unit in seconds.
_DAY = 86_400
_CLOCKS: dict[str, list[tuple[str, str | None, float]]] = {
    "Stata": [(r"%-?t?d", "1960-01-01", _DAY), (r"%-?tc", "1960-01-01", 0.001)],
    "SPSS": [(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)\d", "1582-10-14", 1), (r"[DM]?TIME\d", None, 1)],
    "SAS": [
        (r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|YEAR)|NLDATM|(B|E|IS)8601D[NTXZ])([\d.]|$)", "1960-01-01", 1),
        (
            r"((NL)?DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|YEAR|JULIAN|(WEEK|WORD)DAT[EX]"
            r"|(B|E|IS)8601DA)([\d.]|$)",
            "1960-01-01",
            _DAY,
        ),
        (r"(TIME|TIMEAMPM|TOD|HHMM|MMSS|(B|E|IS)8601TM)([\d.]|$)", None, 1),
    ],
}
_MOST_SECONDS = 4e11  # Beyond the year 9999 from any origin.


def statistical_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The file's rows, numbered from 1. A missing value of any sort, user-defined ones included, is an empty cell."""
    import pyreadstat

    program, reader = FORMATS[path.suffix.lower()]
    read: Callable[..., tuple[pd.DataFrame, Any]] = getattr(pyreadstat, reader)
    # These files state their encoding, so only one that the user named overrides it.
    encoding = source.options.encoding
    options = {} if encoding == "utf-8" or reader == "read_por" else {"encoding": encoding}
    try:
        _, details = read(str(path), metadataonly=True, **options)
        source.check_size(details.number_rows or 0, details.number_columns)
        # The library's own conversion knows few display formats, and wraps a duration at 24 hours.
        frame, details = read(str(path), disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(
            f"{source.name} cannot be read as a file of {program} ({error}). Save it again, name its --encoding, "
            "or give it the extension of its real format."
        ) from None
    source.header = tuple(map(tidy, frame.columns))
    columns = []
    for name, values in frame.items():
        column = _column(values, program, details.original_variable_types.get(name) or "")
        column = replace(column, float_bits=32) if details.readstat_variable_types[name] == "float" else column
        labels = details.variable_value_labels.get(name)
        columns.append(_labelled(column, labels, source) if labels else column)
    yield Block(columns, np.arange(1, len(frame) + 1))


def _column(values: "pd.Series[Any]", program: str, display_format: str) -> Column:
    array = pa.array(values, from_pandas=True)
    plain = arrow_column(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
    if plain.stored is None or not plain.stored.all():
        return plain
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    if period := re.match(r"%-?t([mqhw])", display_format):
        in_a_year, spelling = _STATA_PERIODS[period[1]]
        if (np.abs(numbers) > in_a_year * _MOST_SECONDS / (365 * _DAY)).any():
            return _out_of_range(plain, display_format)
        parts = [divmod(int(number // 1), in_a_year) if np.isfinite(number) else None for number in numbers]
        texts = [part and spelling(1960 + part[0], part[1]) for part in parts]
        return replace(arrow_column(pa.array(texts, pa.string())), kind="date")
    if re.match(r"%-?t[bC]", display_format):
        return replace(plain, refusal=f"counts time on the calendar {display_format}. Convert it to %td or %tc.")
    for pattern, origin, unit in _CLOCKS[program]:
        if re.match(pattern, display_format):
            if (np.abs(numbers) > _MOST_SECONDS / unit).any():
                return _out_of_range(plain, display_format)
            spans = np.round(numbers * (unit * 1000)).astype("m8[ms]")
            return arrow_column(pa.array(spans if origin is None else np.datetime64(origin) + spans, from_pandas=True))
    return plain


def _out_of_range(column: Column, display_format: str) -> Column:
    return replace(column, refusal=f"is too large for its format {display_format}. Correct the format.")


def _labelled(column: Column, labels: Mapping[object, str], source: Source) -> Column:
    """Codes that each have a label of their own are categories. Where only some do, the user has to choose.

    A code that `--na` names stays a code, so that it is missing.
    """
    wanted, na = source.options.value_labels, source.options.na
    in_order = sorted(labels, key=lambda code: sort_key(value_text(code)))
    label_of = {value_text(code): labels[code] for code in in_order if labels[code].strip()}
    answers = column.cells.filter(~marked_missing(column, na, source)) if na else column.cells
    codes = [code for code in pc.unique(answers).to_pylist() if code]
    labelled = [code for code in codes if code in label_of]
    if wanted == "codes" or not labelled:
        return column
    places = pc.index_in(column.cells, pa.array(labelled))
    cells = pc.coalesce(pc.take(pa.array([label_of[code] for code in labelled]), places), column.cells)
    stored = None if column.stored is None else column.stored & flags(pc.is_null(places))
    are_distinct = len({value_key(label_of[code]) for code in labelled}) == len(labelled)
    if len(labelled) == len(codes) and (are_distinct or wanted):
        return Column(cells, stored, "category", None, column.float_bits, label_of)
    if wanted:
        return Column(cells, stored, None, None, column.float_bits, label_of)
    problem = "labels for only some of its codes" if are_distinct else "one label for several codes"
    return replace(
        column,
        refusal=f"has {problem}, such as {quote(label_of[labelled[0]])} for {labelled[0]}. Use --value-labels codes to "
        "read the codes, or --value-labels labels to read a label where there is one. --na marks either as missing.",
    )


def arff_blocks(path: Path, source: Source) -> Iterator[Block]:
    """The file's rows, numbered from 1. Nominal attributes are categories, and `?` is an empty cell."""
    from scipy.io import arff

    try:
        with path.open(encoding=source.options.encoding) as stream:
            data, details = arff.loadarff(stream)
    except (arff.ArffError, NotImplementedError, ValueError, LookupError, StopIteration) as error:
        raise InputError(
            f"{source.name} cannot be read as ARFF ({str(error) or 'it has no @data line'}). It may have only numeric, "
            "date and ASCII nominal attributes, in dense rows quoted like the first. Save the table as CSV."
        ) from None
    source.header = tuple(tidy(name.strip("'\"")) for name in details.names())
    columns = []
    for name, kind in zip(details.names(), details.types(), strict=True):
        values = np.ascontiguousarray(data[name])
        if kind == "nominal":
            array = pa.array([None if value == b"?" else value for value in values.tolist()], pa.binary())
            columns.append(replace(arrow_column(array), kind="category"))
        else:
            values = values.astype("M8[s]") if kind == "date" else values
            columns.append(arrow_column(pa.array(values, from_pandas=True)))
    yield Block(columns, np.arange(1, len(data) + 1))
