"""Plain text for a terminal or a file: paragraphs, aligned tables and numbers. Users' text is always made printable."""

import math
import os
import shlex
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TextIO

from rich.cells import cell_len

from verifier.tables.text import count, printable

_WIDEST = 100
_STYLES = {"bold": "1", "dim": "2", "robust": "32", "fragile": "31", "unknown": "33"}


class Page:
    """Blocks of text with a blank line between them. Colour is used only on a terminal, and not under NO_COLOR."""

    def __init__(self, stream: TextIO, *, continued: bool = False) -> None:
        """`continued` says that the stream already has text."""
        self._stream = stream
        is_terminal = stream.isatty()
        self._colour = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._width = max(40, min(shutil.get_terminal_size().columns, _WIDEST)) if is_terminal else _WIDEST
        self._started = continued

    def gap(self) -> None:
        """A blank line, unless nothing has been written."""
        if self._started:
            self._write("")

    def heading(self, text: str) -> None:
        self.gap()
        self.paragraph(text, style="bold")

    def paragraph(self, text: str, *, indent: int = 0, style: str | None = None) -> None:
        for line in self._wrap(text, indent):
            self._write(" " * indent + self._styled(line, style))

    def command(self, words: Sequence[str]) -> None:
        """A shell command that can be copied, continued over lines between its options."""
        pieces = [""]
        for word in words:
            pieces += [""] * word.startswith("--")
            pieces[-1] += f" {printable(shlex.quote(word))}"
        lines = ["$"]
        for piece in pieces:
            if len(lines[-1]) + len(piece) + 3 > self._width and lines[-1] != "$":
                lines[-1:] = [f"{lines[-1]} \\", "   "]
            lines[-1] += piece
        for line in lines:
            self._write(self._styled(line, "bold"))

    def definitions(self, items: Sequence[tuple[str, str]]) -> None:
        """Short terms, each with its text wrapped beside it."""
        width = max(len(term) for term, _ in items) + 2
        for term, text in items:
            for number, line in enumerate(self._wrap(text, width + 2)):
                self._write(f"  {self._styled(('' if number else term).ljust(width), term)}{line}")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        """`align` has < or > for each column. Nothing is cut short, and a column named verdict is coloured."""
        lines = [[printable(cell) for cell in row] for row in [header, *rows]]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        for number, line in enumerate(lines):
            cells = []
            for title, cell, width, side in zip(header, line, widths, align, strict=True):
                padding = " " * (width - cell_len(cell))
                styled = self._styled(cell, "dim" if number == 0 else cell if title == "verdict" else None)
                cells.append(styled + padding if side == "<" else padding + styled)
            self._write(("  " + "  ".join(cells)).rstrip())

    def more(self, hidden: int, noun: str, remedy: str = "--format json has them all") -> None:
        """Ends a list, if it was cut short."""
        if hidden > 0:
            self.paragraph(f"And {count(hidden, 'more ' + noun)}; {remedy}.", indent=2, style="dim")

    def _wrap(self, text: str, indent: int) -> list[str]:
        return textwrap.wrap(printable(text), self._width - indent, break_long_words=False, break_on_hyphens=False)

    def _styled(self, text: str, style: str | None) -> str:
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self._colour and style in _STYLES else text

    def _write(self, line: str) -> None:
        self._stream.write(line + "\n")
        self._started = True


def percent(rate: Fraction | float | None) -> str:
    """A rate to a tenth of a percent, which reads 0% or 100% only if it is. An undefined one is a dash."""
    if rate is None:
        return "-"
    return "<0.1%" if 0 < rate < 0.001 else ">99.9%" if 0.999 < rate < 1 else f"{float(rate):.1%}"


def points(change: Fraction | float | None) -> str:
    """A difference of two rates, in percentage points."""
    return percent(change).replace("%", " points")


def decimals_for(size: float, spread: float) -> int:
    """Enough decimals for four digits of a value of this size, and for two of a range this wide, up to nine in all."""
    if not 0 < size < math.inf:
        return 0
    magnitude = math.floor(math.log10(size))
    for_spread = 1 - math.floor(math.log10(spread)) if size * 1e-8 < spread < math.inf else 0
    return max(0, 3 - magnitude, for_spread)


def amount(value: float, decimals: int) -> str:
    """A number for reading. One that is not 0 never reads as 0, since its sign may be the decision."""
    if math.isnan(value):
        return "-"
    if value and (decimals > 9 or abs(value) >= 1e15):
        return f"{value:.3e}"
    return f"{value:.0e}" if value and not round(value, decimals) else f"{value + 0.0:,.{min(decimals, 9)}f}"
