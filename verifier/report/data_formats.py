"""Results for programs: JSON and CSV. Both take their rows as a stream of frames, so memory need not grow."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from verifier.api.cautions import cautions_in, with_cautions
from verifier.api.records import bracket_last
from verifier.report import left_out
from verifier.report.findings import Findings, Provenance
from verifier.tables.error_scope import ErrorScope, lone_labels
from verifier.tables.output import write_csv

SCHEMA = 1

_ROWS_AT_ONCE = 20_000
_encode = json.JSONEncoder(allow_nan=False).encode


def write_findings_json(stream: TextIO, findings: Findings, earlier: Iterable[pd.DataFrame] = ()) -> None:
    """`earlier` has the decisions that come before those in the findings' frame."""
    provenance = findings.provenance
    more: dict[str, Any] = {"by": findings.groups and findings.groups.column}
    if (compared := provenance.comparison) is not None:
        more["comparison"] = {"first": compared.first, "second": compared.second, "sizes": compared.sizes}
    settings = json_settings(findings.settings, provenance, **more)
    fields: dict[str, Any] = {"schema": SCHEMA, "settings": settings, "summary": findings.summary}
    if findings.groups is not None:
        fields["groups"] = findings.tally.by_group.records()
    fields["decisions"] = map(bracket_last, chain(earlier, [findings.frame]))
    if findings.witnesses is not None:
        fields["witnesses"] = [
            {"id": name, "rows": None if witness is None else list(_records(witness))}
            for name, witness in zip(findings.frame["id"], findings.witnesses, strict=True)
        ]
    write_json(stream, (fields | left_out.json_field(provenance)).items())


def json_settings(settings: dict[str, Any], provenance: Provenance, **more: Any) -> dict[str, Any]:
    """A result's settings, with those that come from the files and their options."""
    labels = lone_labels(provenance.scopes)
    of_files: dict[str, Any] = {
        "label": provenance.label,
        "features": list(provenance.features),
        "categorical": list(provenance.levels),
        "weight": provenance.weight,
        "where": labels.where,
        "suspects": next((Path(scope.suspects).name for scope in provenance.scopes if scope.suspects), None),
        "budget_by": labels.budget_by,
        "training_rows_left_out": len(provenance.left_out_training),
        "decisions_left_out": len(provenance.left_out_cases),
    }
    if listed := list(map(_with_scope, settings.get("errors", ()), provenance.scopes)):
        of_files["errors"] = listed
    return with_cautions(settings | of_files | more, cautions_in(settings))


def _with_scope(errors: dict[str, Any], scope: ErrorScope) -> dict[str, Any]:
    where = None if scope.kind == "missing" else scope.where
    named = {"where": where, "budget_by": scope.budget_by, "suspects": scope.suspects, "delta_by": scope.delta_by}
    return errors | {key: value for key, value in named.items() if value is not None}


def write_findings_csv(stream: TextIO, findings: Findings, earlier: Iterable[pd.DataFrame] = ()) -> None:
    """After the decisions come the cases that were left out, as unknown."""
    frames = [findings.grouped_frame()]
    if findings.provenance.unanswered and findings.settings["subject"] == "decisions":
        frames.append(left_out.as_decisions(findings.provenance.unanswered, list(frames[0].columns)))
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
