"""Results for programs: JSON and CSV. Both take their rows as a stream of frames, so memory need not grow."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TextIO

import numpy as np
import pandas as pd

from verifier.api.cautions import cautions_in, with_cautions
from verifier.api.records import bracket_last
from verifier.report import left_out
from verifier.report.findings import Context, Findings
from verifier.tables.output import write_csv

SCHEMA = 1

_ROWS_AT_ONCE = 20_000
_encode = json.JSONEncoder(allow_nan=False).encode


def write_findings_json(stream: TextIO, findings: Findings, earlier: Iterable[pd.DataFrame] = ()) -> None:
    """`earlier` has the decisions that come before those in the findings' frame."""
    context = findings.context
    more: dict[str, Any] = {"by": findings.groups and findings.groups.column}
    if (sides := context.comparison) is not None:
        more["comparison"] = {"first": sides.first, "second": sides.second, "sizes": sides.sizes}
    settings = json_settings(findings.settings, context, **more)
    fields: dict[str, Any] = {"schema": SCHEMA, "settings": settings, "summary": findings.summary}
    if findings.groups is not None:
        fields["groups"] = findings.group_records()
    fields["decisions"] = map(bracket_last, chain(earlier, [findings.frame]))
    if findings.witnesses is not None:
        fields["witnesses"] = [
            {"id": name, "rows": None if witness is None else list(_records(witness))}
            for name, witness in zip(findings.frame["id"], findings.witnesses, strict=True)
        ]
    write_json(stream, (fields | left_out.json_field(context)).items())


def json_settings(settings: dict[str, Any], context: Context, **more: Any) -> dict[str, Any]:
    return with_cautions(settings | file_settings(context) | more, cautions_in(settings))


def file_settings(context: Context) -> dict[str, Any]:
    """The settings that come from the files and their options, not from the model."""
    return {
        "label": context.label,
        "features": list(context.features),
        "categorical": list(context.levels),
        "weight": context.weight,
        "where": list(context.where),
        "suspects": context.suspects,
        "budget_by": context.budget_by,
        "training_rows_left_out": context.training_rows_left_out,
        "decisions_left_out": context.decisions_left_out,
    }


def write_findings_csv(stream: TextIO, findings: Findings, earlier: Iterable[pd.DataFrame] = ()) -> None:
    """After the decisions come the cases that were left out, as unknown."""
    frames = [findings.grouped_frame()]
    if findings.context.unanswered and findings.settings["subject"] == "decisions":
        frames.append(left_out.as_decisions(findings.context.unanswered, list(frames[0].columns)))
    write_frames_csv(stream, map(bracket_last, chain(earlier, frames)))


def write_json(stream: TextIO, fields: Iterable[tuple[str, Any]]) -> None:
    """One JSON object, with each item of a list on its own line.

    A value that is an iterator of frames becomes the list of their rows. Fields are taken one at a time, so a generator
    can yield totals after the rows that they count.
    """
    stream.write("{")
    for number, (name, value) in enumerate(fields):
        stream.write(f"{',' if number else ''}\n {_encode(name)}: ")
        if isinstance(value, Iterator):
            _write_list(stream, (record for frame in value for record in _records(frame)))
        elif isinstance(value, list):
            _write_list(stream, value)
        else:
            stream.write(_encode(value))
    stream.write("\n}\n")


def write_frames_csv(stream: TextIO, frames: Iterable[pd.DataFrame]) -> None:
    """The first frame's column names, then the rows of all."""
    for number, frame in enumerate(frames):
        if number == 0:
            write_csv(stream, [frame.columns])
        write_csv(stream, _rows(frame))


def _write_list(stream: TextIO, items: Iterable[Any]) -> None:
    stream.write("[")
    stream.writelines(f"{',' if number else ''}\n  {_encode(item)}" for number, item in enumerate(items))
    stream.write("\n ]")


def _records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    names = list(frame.columns)
    return (dict(zip(names, row, strict=True)) for row in _rows(frame))


def _rows(frame: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Rows of Python values. What is missing is None, and so is a bound beyond the range of floats."""
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        columns = []
        for _, column in frame.iloc[start : start + _ROWS_AT_ONCE].items():
            known = np.isfinite(column) if column.dtype.kind == "f" else column.notna()
            columns.append(np.where(known, column.to_numpy(dtype=object), np.array(None)).tolist())
        yield from zip(*columns, strict=True)
