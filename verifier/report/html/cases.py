"""Each decision's explanation, range and witness: as data for the list to open, and as cards for the most fragile."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from verifier.api.result import Result, answer_of
from verifier.api.units import PER_DECISION
from verifier.core.arithmetic.exact import nearest_float
from verifier.report import probabilities, wording
from verifier.report.explanation import explain
from verifier.report.findings import Findings
from verifier.report.html.charts import RangeBar
from verifier.report.html.prose import Prose, Table
from verifier.report.html.witnesses import MOST_WORK, solve_work, witnesses_of
from verifier.tables.settings import percentage
from verifier.tables.text import printable

MOST_CARDS = 10
MOST_NAMED_CARDS = 50
MOST_EXPLAINED = 20_000

_LEAST_CARDS = 3


@dataclass(frozen=True)
class Case:
    """`changes` has the first lines of a witness of `change_count`. `left_out` says that one was not worked out."""

    heading: str
    verdict: str
    story: Sequence[str]
    bar: RangeBar | None
    changes: Table | None
    change_count: int
    left_out: bool


class Cases:
    """The decisions at the start of `order`, explained. Those that ask the model the same share all the work."""

    def __init__(self, result: Result, findings: Findings, order: Sequence[int], *, anonymous: bool) -> None:
        """If `anonymous`, a witness is only summed up."""
        answer, order = answer_of(result), list(order[:MOST_EXPLAINED])
        frame = findings.frame.iloc[order].assign(place=order)
        alike = answer.question.queries[order].distinct().set_of.tolist() if order else []
        leaders: dict[object, Any] = {}
        self._findings, self._anonymous = findings, anonymous
        self._rows: dict[int, Any] = dict(zip(order, frame.itertuples(), strict=True))
        self._leaders = {
            place: leaders.setdefault((query, row.verdict, str(row.reason)), row)
            for query, (place, row) in zip(alike, self._rows.items(), strict=True)
        }
        self._carded = _carded(findings, frame, int(MOST_WORK / solve_work(answer)))
        needed = {self._leaders[place].place for place in self._carded}
        self._witnesses = witnesses_of(result, findings, list(leaders.values()), needed)

    @property
    def cards(self) -> list[Case]:
        return [self._case(self._rows[place]) for place in self._carded]

    def data(self, order: Sequence[int], room: int) -> dict[str, Any]:
        """For a list in this order, in about `room` bytes. `of` has each row's place in `cases`, while the room lasts.

        A case's `lines` are places in `lines`, which holds each line of a witness once.
        """
        of: list[int] = []
        cases: list[dict[str, Any]] = []
        numbers: dict[int, int] = {}
        lines: dict[tuple[str, ...], int] = {}
        for place in order:
            if (leader := self._leaders.get(place)) is None:
                break
            if leader.place not in numbers:
                case = self._case(leader)
                own = list(map(tuple, case.changes.rows)) if case.changes else []
                new = [line for line in dict.fromkeys(own) if line not in lines]
                if (room := room - _size([*map(printable, case.story), case.bar and case.bar.data])) < 0:
                    break
                if (size := _size(new) + len(own) * (len(str(len(lines) + len(new))) + 1)) > room:
                    case, own, size = replace(case, left_out=True), [], 0
                codes = [lines.setdefault(line, len(lines)) for line in own]
                numbers[leader.place], room = (
                    len(cases),
                    room - size - _size(_packed(replace(case, story=(), bar=None), [])),
                )
                cases.append(_packed(case, codes))
            of.append(numbers[leader.place])
            room -= len(str(of[-1])) + 1
        shown = [list(map(printable, line)) for line in lines]
        return {
            "of": of,
            "cases": cases,
            "lines": shown,
            "header": self._witnesses.header,
            "align": self._witnesses.align,
        }

    def _case(self, row: Any) -> Case:
        findings, witnesses, place = self._findings, self._witnesses, self._leaders[row.place].place
        explain(prose := Prose(), findings, row, None, 0)
        (section,), witness = prose.sections, witnesses.found.get(place)
        story = [block for block in section.blocks if isinstance(block, str)]
        if witness is not None:
            beyond = ", which is more than was allowed" * (row.verdict != "fragile")
            story.append(f"With {witness.summary}{beyond}, it would {wording.change(findings.settings)}.")
        bar = None if np.isnan(row.score) else _bar(findings, row)
        if witness is None or self._anonymous:
            return Case(section.heading, row.verdict, story, bar, None, 0, place not in witnesses.found)
        return Case(section.heading, row.verdict, story, bar, witnesses.table(witness), witness.size, False)


def _carded(findings: Findings, frame: pd.DataFrame, affordable: int) -> list[int]:
    """The fragile ones, or else the robust ones nearest to it. All are told if they were asked for by name."""
    if findings.witnesses is not None or len(frame) == 1:
        chosen = frame[frame["score"].notna()].head(MOST_NAMED_CARDS)
    else:
        fragile = frame[frame["verdict"] == "fragile"]
        chosen = fragile if len(fragile) else frame[frame["fewest_errors_status"] == "exact"]
        chosen = chosen.head(min(MOST_CARDS, max(_LEAST_CARDS, affordable)))
    return list(chosen["place"].tolist())


def _packed(case: Case, codes: list[int]) -> dict[str, Any]:
    packed: dict[str, Any] = {"story": list(map(printable, case.story)), "bar": case.bar and case.bar.data}
    return packed | ({"leftOut": True} if case.left_out else {"lines": codes, "size": case.change_count})


def _size(value: object) -> int:
    """As JSON in a page, where four characters take an escape."""
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return len(text.encode(errors="backslashreplace")) + 5 * sum(map(text.count, "<>&'"))


def _bar(findings: Findings, row: Any) -> RangeBar:
    settings = findings.settings
    if findings.has_probabilities:
        now, lower, upper, low, high = (getattr(row, name) for name in probabilities.COLUMNS.values())
        reached = (low, high) if np.isfinite(low) else None
        return RangeBar.of(now, (lower, upper), reached, [probabilities.cutoff_of(settings)])
    proved = row.lower, row.score if findings.has_several_classes else row.upper
    has_reached = findings.has_attained_range and np.isfinite(row.attained_lower)
    return RangeBar.of(
        row.score, proved, (row.attained_lower, row.attained_upper) if has_reached else None, _limits(settings, row)
    )


def _limits(settings: wording.Settings, row: Any) -> list[float]:
    """Where the decision changes, in the units of its score."""
    if (epsilon := settings["epsilon"]) is None:
        return [row.threshold if settings["threshold"] == PER_DECISION else probabilities.threshold_of(settings)]
    if epsilon == PER_DECISION:
        size = row.epsilon
    elif (share := percentage(epsilon, "epsilon")) is not None:
        size = float(share) * abs(row.score)
    else:
        size = nearest_float(Fraction(epsilon))
    return [row.score - size, row.score + size]
