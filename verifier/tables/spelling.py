"""Numbers as people write them: decimal commas, thousands separators, currency and percent signs, brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from verifier.tables.source import Column, DecimalMark

Mask = NDArray[np.bool_]

_DIGITS_AND_MARKS = r"[0-9.,]*[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?"
# D is the decimal mark and G the thousands separator. The second grouping is India's: 12,34,567.
_NUMBER = (
    r"^[+-]?(([1-9][0-9]{0,2}(G[0-9]{3})+|[1-9][0-9]?(G[0-9]{2})+G[0-9]{3})(D[0-9]*)?"
    r"|([0-9]+D?[0-9]*|D[0-9]+)([eE][+-]?[0-9]+)?)$"
)
_PATTERNS: dict[DecimalMark, str] = {
    "point": _NUMBER.replace("D", "[.]").replace("G", ","),
    "comma": _NUMBER.replace("D", ",").replace("G", "[.]"),
}
_CURRENCY = r"(?:[A-Z]{1,2})?\$|[€£¥₹₩₽₺₪₦₫₱฿]|USD|EUR|GBP|CHF"
_DECORATED = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[+-]?) ?(?P<digits>{_DIGITS_AND_MARKS})"
    rf"(?P<trailing>-?) ?(?P<after>%|{_CURRENCY})?"
)
_BRACKETS = re.compile(rf"({_CURRENCY})? ?\((.+)\)")
_SPACED_GROUPS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:[ '’][0-9]{3})+(?![0-9])")
_LOOK_ALIKES = str.maketrans("０１２３４５６７８９．，＋－％−–￥", "0123456789.,+-%--¥")
_BOOLEANS = pa.array(["false", "true", "0", "1"])


def flags(array: pa.ChunkedArray) -> Mask:
    """An Arrow mask as a NumPy one."""
    return np.asarray(array.to_numpy(zero_copy_only=False), dtype=bool)


def stored_bytes(cells: pa.ChunkedArray) -> Iterator[NDArray[np.int8]]:
    """The memory that holds the cells, and perhaps others: a character that is not in it is in no cell."""
    return (np.frombuffer(data, np.int8) for chunk in cells.chunks if (data := chunk.buffers()[2]))


def may_hold(cells: pa.ChunkedArray, characters: str) -> bool:
    """False only if no cell has any of these ASCII characters. Far quicker than a search of each cell."""
    return any((data == ord(character)).any() for data in stored_bytes(cells) for character in characters)


def plain_floats(cells: pa.ChunkedArray) -> NDArray[np.float64] | None:
    """The nearest floats, if every cell is a number as a program writes it (`nan` and `inf` included)."""
    try:
        cells.slice(0, 20).cast(pa.float64())  # Arrow goes on after a failure, so a column of words is slow to refuse.
        return np.asarray(cells.cast(pa.float64()).to_numpy(), dtype=np.float64)
    except pa.ArrowInvalid:
        return None


def undecorate(text: str) -> tuple[str, str]:
    """A cell's signed digits and marks, and its currency or percent sign. The first is empty if it is no number."""
    text = " ".join(text.translate(_LOOK_ALIKES).split())
    if bracketed := _BRACKETS.fullmatch(text):
        text = f"-{bracketed[1] or ''}{bracketed[2]}"
    found = _DECORATED.fullmatch(_SPACED_GROUPS.sub(lambda group: re.sub("[ '’]", "", group[0]), text))
    if found is None:
        return "", ""
    sign = found["sign"] + found["inner"] + found["trailing"]
    unit = found["before"] or found["after"] or ""
    if len(sign) > 1 or (found["before"] and found["after"]) or (unit and "e" in found["digits"].lower()):
        return "", ""
    return sign + found["digits"], unit


@dataclass(frozen=True)
class Spelling:
    """A column's cells stripped to digits and marks, before the decimal mark is known."""

    digits: pa.ChunkedArray
    units: NDArray[np.str_]
    stored: Mask

    @classmethod
    def of(cls, column: Column) -> "Spelling":
        cells = column.cells
        units = np.full(len(cells), "", dtype="U3")
        stored = np.zeros(len(cells), dtype=bool) if column.stored is None else column.stored
        bare = pc.match_substring_regex(cells, f"^[+-]?{_DIGITS_AND_MARKS}$")
        if pc.all(bare, min_count=0).as_py():
            return cls(cells, units, stored)
        truth = pc.index_in(pc.ascii_lower(cells), _BOOLEANS)
        if truth.null_count == 0:
            return cls(pa.chunked_array([pa.array(["0", "1", "0", "1"])]).take(truth), units, stored)
        others = pc.unique(cells.filter(pc.invert(bare)))
        digits, signs = zip(*map(undecorate, others.to_pylist()), strict=True)
        which = pc.index_in(cells, others).fill_null(0)
        units = np.where(flags(bare), units, np.array(signs)[which.to_numpy()])
        return cls(pc.if_else(bare, cells, pc.take(pa.array(digits), which)), units, stored & flags(bare))

    @cached_property
    def valid(self) -> dict[DecimalMark, Mask]:
        """Which cells are numbers under each decimal mark. A stored number is one under both."""
        return {
            mark: flags(pc.match_substring_regex(self.digits, pattern)) | self.stored
            for mark, pattern in _PATTERNS.items()
        }

    @property
    def is_number(self) -> Mask:
        return self.valid["point"] | self.valid["comma"]

    def evidence(self) -> dict[DecimalMark, int]:
        """For each decimal mark, the first cell that is a number under that mark alone."""
        either = self.valid["point"] & self.valid["comma"]
        return {mark: int(only.argmax()) for mark, valid in self.valid.items() if (only := valid & ~either).any()}

    def has(self, sign: str) -> Mask:
        """Which typed cells hold a point or a comma."""
        return flags(pc.match_substring(self.digits, sign)) & ~self.stored

    def floats(self, mark: DecimalMark) -> NDArray[np.float64]:
        """The nearest floats, with one rounding."""
        return np.asarray(self.plain(mark).cast(pa.float64()).to_numpy(), dtype=np.float64)

    def plain(self, mark: DecimalMark) -> pa.ChunkedArray:
        """Each number as a program would write it. Every cell must be valid under the mark. 5% is 5e-2."""
        text = pc.replace_substring(self.digits, "," if mark == "point" else ".", "")
        text = pc.replace_substring(text, ",", ".")
        if (percent := self.units == "%").any():
            text = pc.if_else(percent, pc.binary_join_element_wise(text, "e-2", ""), text)
        return pc.if_else(self.stored, self.digits, text)
