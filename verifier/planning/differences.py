"""What changed between two runs: in what they assumed, and in their verdicts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from statistics import median_low
from typing import Any

from verifier.core.verdict import VERDICTS
from verifier.exceptions import InputError
from verifier.tables.documents import read_document
from verifier.tables.text import quote

Record = Mapping[str, Any]

LEFT_OUT = "left out"
"""Stands for the verdict of a case that a run read but did not assess."""

_ROUNDING = Fraction(1, 10**9)
_FIELDS = {
    "id": (str,),
    "verdict": (str,),
    "decision": (str, type(None)),
    "fewest_errors": (int, type(None)),
    "score": (float, int, type(None)),
}


@dataclass(frozen=True)
class Run:
    """A result's settings, and its records by their ids."""

    name: str
    settings: Record
    records: Mapping[str, Record]

    @classmethod
    def read(cls, path: Path) -> Run:
        """From the JSON output of a command that gives verdicts."""
        remedy = "Give the JSON that certify, coefficients, gap or contrast wrote with --output FILE.json."
        try:
            document = read_document(path, _finite, remedy)
        except ArithmeticError as error:
            raise InputError(f"{path} has {quote(str(error))}, which is not a finite number. {remedy}") from None
        top = document if isinstance(document, dict) else {}
        settings, listed = top.get("settings"), top.get("decisions")
        if not (isinstance(settings, dict) and isinstance(listed, list)):
            raise InputError(f"{path} holds no verdicts. {remedy}")
        if top.get("schema") != 1:
            raise InputError(
                f"{path} has the schema {quote(top.get('schema'))}, and this verifier reads 1. Upgrade it."
            )
        for number, record in enumerate(listed, 1):
            if fault := _fault(record):
                raise InputError(
                    f"{path} holds no verdicts that can be compared: decision {number:,} {fault}. {remedy}"
                )
        records = {record["id"]: record for record in listed}
        if len(records) < len(listed):
            twice = Counter(record["id"] for record in listed).most_common(1)[0][0]
            raise InputError(f"{path} has the id {quote(twice)} twice, so its cases cannot be matched. Run it again.")
        unassessed = dict.fromkeys(_FIELDS) | {"verdict": LEFT_OUT}
        return cls(str(path), settings, dict.fromkeys(_left_out(top), unassessed) | records)

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(record["verdict"] for record in self.records.values())
        return {"decisions": sum(counts[each] for each in VERDICTS)} | {each: counts[each] for each in VERDICTS}

    @property
    def has_row_numbers(self) -> bool:
        return bool(self.records) and set(self.records) == set(map(str, range(1, len(self.records) + 1)))


def _finite(text: str) -> float:
    if not abs(number := float(text)) < float("inf"):
        raise ArithmeticError(text)
    return number


def _fault(record: object) -> str | None:
    """Why this is not a decision's record."""
    for name, kinds in _FIELDS.items():
        if not isinstance(record, dict) or name not in record:
            return f"has no {quote(name)}"
        if type(value := record[name]) not in kinds or (name == "verdict" and value not in VERDICTS):
            shown = "a list or an object" if isinstance(value, list | dict) else quote(json.dumps(value))
            return f"has {shown} as its {quote(name)}"
    return None


def _left_out(top: Record) -> list[str]:
    listed = top.get("left_out")
    rows = [row for row in listed if isinstance(row, dict)] if isinstance(listed, list) else []
    return [row["id"] for row in rows if row.get("table") == "decisions" and isinstance(row.get("id"), str)]


class Differences:
    """Cases are matched by id.

    Attributes:
        assumptions: Each setting that differs, with its `old` and `new` value. Nested names are joined by dots.
        changes: Each case whose verdict or decision differs, or that only one run has. Lost robustness comes first.
        transitions: How many of the cases in both runs went from each verdict to each.
    """

    def __init__(self, old: Run, new: Run) -> None:
        self.old, self.new = old, new
        before, after = dict(_flattened(old.settings)), dict(_flattened(new.settings))
        self.assumptions = [
            {"name": name, "old": before.get(name), "new": after.get(name)}
            for name in {**before, **after}
            if before.get(name) != after.get(name)
        ]
        pairs = [(name, old.records.get(name), new.records.get(name)) for name in {**old.records, **new.records}]
        shared = [(first, second) for _, first, second in pairs if first and second]
        self.transitions = Counter((first["verdict"], second["verdict"]) for first, second in shared)
        self.changes = sorted((change for pair in pairs if (change := _change(*pair))), key=_urgency)
        self.summary = {
            "in_both": len(shared),
            "verdict_changed": sum(first["verdict"] != second["verdict"] for first, second in shared),
            "decision_changed": sum(_decided_otherwise(first, second) for first, second in shared),
            "score_changed": _scores_changed([(first["score"], second["score"]) for first, second in shared]),
            "no_longer_robust": sum(first["verdict"] == "robust" != second["verdict"] for first, second in shared),
            "only_old": len(old.records) - len(shared),
            "only_new": len(new.records) - len(shared),
            "limit_changed": sum(_limited_otherwise(first, second) for first, second in shared),
        }

    @property
    def notes(self) -> list[str]:
        runs = self.old, self.new
        notes = [
            f"{run.name} has no fingerprints, so a change in the training data or the errors may not show."
            for run in runs
            if not run.settings.get("fingerprints")
        ]
        if any(run.has_row_numbers for run in runs):
            notes.append("The ids may be row numbers. Those match the same cases only if the rows are in one order.")
        for run in runs:
            cautions = run.settings.get("cautions")
            notes += [f"{run.name}: {caution}" for caution in (cautions if isinstance(cautions, list) else ())]
            notes += [f"{run.name} carries no guarantee."] * (run.settings.get("guaranteed") is False)
        return notes

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "old": self.old.summary,
            "new": self.new.summary,
            "summary": self.summary,
            "assumptions": self.assumptions,
            "transitions": [{"old": old, "new": new, "cases": cases} for (old, new), cases in self.transitions.items()],
            "changes": self.changes,
            "notes": self.notes,
        }


CHANGE_FIELDS = ("id", *(f"{side}_{name}" for name in list(_FIELDS)[1:] for side in ("old", "new")))


def _flattened(settings: Record) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict) and value:
            yield from ((f"{name}.{inner}", each) for inner, each in value.items())
        else:
            yield name, value


def _decided_otherwise(old: Record, new: Record) -> bool:
    return None not in (old["decision"], new["decision"]) and old["decision"] != new["decision"]


def _scores_changed(pairs: list[tuple[float | None, float | None]]) -> int:
    """A score's last digits depend on the machine, and on which cases were computed with it. Those do not count."""
    usual = median_low([abs(old) for old, _ in pairs if old is not None] or [0])
    return sum(
        old is None or new is None or abs(Fraction(old) - Fraction(new)) > _ROUNDING * Fraction(max(abs(old), usual))
        for old, new in pairs
        if old != new
    )


def _limited_otherwise(old: Record, new: Record) -> bool:
    """The settings say only "per decision" of a threshold or an epsilon that each case has for itself."""
    return any(name in old and name in new and old[name] != new[name] for name in ("threshold", "epsilon"))


def _change(name: str, old: Record | None, new: Record | None) -> dict[str, Any] | None:
    if old and new and old["verdict"] == new["verdict"] and not _decided_otherwise(old, new):
        return None
    values = [record and record[field] for field in list(_FIELDS)[1:] for record in (old, new)]
    return dict(zip(CHANGE_FIELDS, [name, *values], strict=True))


def _urgency(change: Record) -> tuple[bool, bool, bool]:
    verdicts = change["old_verdict"], change["new_verdict"]
    return None in verdicts, verdicts[0] != "robust", change["old_decision"] == change["new_decision"]
