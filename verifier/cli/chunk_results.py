"""The results of one or many chunks of decisions, in the chosen format."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import IO, TextIO

import pandas as pd

from verifier.api.cautions import cautions_of_both, with_cautions
from verifier.cli.options import Format
from verifier.report.data_formats import write_findings_csv, write_findings_json
from verifier.report.findings import Findings
from verifier.report.layout import Page
from verifier.report.tally import Tally
from verifier.report.text import most_fragile, write_findings_text
from verifier.tables.seen_ids import no_scratch_space

SPOOL_BYTES = 2**24


class ChunkResults:
    """The findings of each chunk of a file, until the last is done. So a fault in a late row leaves no partial output.

    For the table format only the most fragile decisions are kept. For the others, the rows wait in a temporary file.
    """

    def __init__(self, chosen: Format, top: int, spool: IO[bytes]) -> None:
        self._chosen, self._top, self._spool = chosen, top, spool
        self._held = 0
        self._leaders: pd.DataFrame | None = None
        self._tally: Tally | None = None
        self._last: Findings | None = None

    def progress(self, show: Callable[[int, int | None], None], *, is_last: bool) -> Callable[[int, int], None]:
        """The next chunk's progress as that of the file, whose length is known only in its last chunk."""
        before = self._tally.summary["decisions"] if self._tally else 0
        return lambda done, total: show(before + done, before + total if is_last else None)

    def add(self, findings: Findings) -> None:
        if (earlier := self._last) is not None:
            of_all = cautions_of_both(earlier.settings, findings.settings)
            findings = replace(findings, settings=with_cautions(findings.settings, of_all))
            if self._chosen is Format.table:
                self._leaders = self._leading(earlier)
            else:
                self._hold(earlier)
        self._last, self._tally = findings, self._tally or findings.empty_tally()
        self._tally.add(findings.frame, findings.groups)

    @property
    def findings(self) -> Findings:
        """Counted over all chunks. If there were several, the frame has only some of the decisions."""
        assert self._last is not None
        frame = self._last.frame if self._leaders is None else self._leading(self._last)
        return replace(self._last, frame=frame, totals=self._tally)

    def write(self, stream: TextIO) -> None:
        if self._chosen is Format.json:
            write_findings_json(stream, self.findings, self._earlier())
        elif self._chosen is Format.csv:
            write_findings_csv(stream, self.findings, self._earlier())
        else:
            write_findings_text(Page(stream), self.findings, self._top)

    def _leading(self, findings: Findings) -> pd.DataFrame:
        frames = [frame for frame in (self._leaders, findings.frame) if frame is not None]
        return most_fragile(replace(findings, frame=pd.concat(frames, ignore_index=True)), max(self._top, 2))

    def _hold(self, findings: Findings) -> None:
        try:
            pickle.dump(findings.grouped_frame() if self._chosen is Format.csv else findings.frame, self._spool)
            self._spool.flush()
        except OSError as error:
            raise no_scratch_space(error) from None
        self._held += 1

    def _earlier(self) -> Iterator[pd.DataFrame]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._held))
