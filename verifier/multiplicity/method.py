"""A method and an arithmetic, and how each pair answers a question."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np

from verifier.arithmetic.ball import require_standard_rounding
from verifier.exceptions import InputError
from verifier.multiplicity.box import ExactBox, FloatBox
from verifier.multiplicity.exact_greedy import ExactGreedy
from verifier.multiplicity.greedy import FloatGreedy
from verifier.multiplicity.outcome import Outcome
from verifier.multiplicity.parallel import Advance, for_each_block, serial_blas
from verifier.multiplicity.queries import Queries
from verifier.multiplicity.question import Question
from verifier.tables.text import quote

MethodName = Literal["exact", "box"]
Arithmetic = Literal["auto", "float", "interval", "rational"]

MOST_BITS = 16_384
MOST_PRECISE_COLUMNS = 300


@dataclass(frozen=True)
class Method:
    name: MethodName = "exact"
    arithmetic: Arithmetic = "auto"
    precision: int | None = None

    def __post_init__(self) -> None:
        if self.name not in ("exact", "box"):
            raise InputError(f"The method is {quote(self.name)}. Choose exact or box.")
        if self.arithmetic not in ("auto", "float", "interval", "rational"):
            raise InputError(f"The arithmetic is {quote(self.arithmetic)}. Choose auto, float, interval or rational.")
        if self.precision is None:
            return
        if self.arithmetic != "interval":
            raise InputError(f"A precision is for interval arithmetic, not {self.arithmetic}. Choose that, or drop it.")
        if not isinstance(self.precision, Integral) or not 2 <= self.precision <= MOST_BITS:
            raise InputError(f"The precision is {quote(self.precision)}. Give from 2 to {MOST_BITS:,} bits.")

    def blank(self, count: int) -> Outcome:
        return Outcome.unknown(count, keep_fractions=self.arithmetic == "rational")

    def answer(self, question: Question, queries: Queries, advance: Advance) -> Outcome:
        """The queries must be determined by the training data."""
        require_standard_rounding()
        if self.precision is not None and (width := len(question.system.basis)) > MOST_PRECISE_COLUMNS:
            raise InputError(
                f"The model has {width:,} columns, and the limit with a precision is {MOST_PRECISE_COLUMNS}. "
                "Drop the precision, or use auto arithmetic."
            )
        outcome = self.blank(len(queries))
        settled = np.zeros(len(queries), dtype=bool)
        with np.errstate(all="ignore"), serial_blas():  # overflow only widens an enclosure
            if self.arithmetic != "rational" and self.precision is None:
                self._in_floats(question, queries, outcome, settled, advance)
                if self.arithmetic != "auto":
                    return outcome
            if not settled.all():
                remaining = np.flatnonzero(~settled)
                outcome[remaining] = self._in_fractions(question, queries[remaining], advance)
        return outcome

    def _in_floats(
        self, question: Question, queries: Queries, outcome: Outcome, settled: np.ndarray, advance: Advance
    ) -> None:
        fit, guaranteed = question.enclosed_fit, self.arithmetic != "float"
        if fit is None or (guaranteed and not fit.enclosure.solver.proved):
            return
        engine = FloatBox(question, fit, guaranteed=guaranteed) if self.name == "box" else FloatGreedy(question, fit)

        def work(block: slice) -> int:
            if guaranteed:
                settled[block] = engine.enclose(queries[block], outcome[block])
            else:
                engine.approximate(queries[block], outcome[block])
            return int(settled[block].sum()) if self.arithmetic == "auto" else block.stop - block.start

        for_each_block(work, len(queries), engine.block_size, advance)

    def _in_fractions(self, question: Question, queries: Queries, advance: Advance) -> Outcome:
        engine = (ExactBox if self.name == "box" else ExactGreedy)(question, self.precision and int(self.precision))
        distinct = queries.distinct()
        outcome, counts = self.blank(len(distinct.first)), distinct.counts().tolist()
        for place, finding in enumerate(engine.findings(queries[distinct.first])):
            if finding is not None:
                outcome.record(place, finding)
            advance(counts[place])
        return outcome[distinct.set_of]
