"""The options that say how to read a table."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from verifier.cli.options import FILES, option

if TYPE_CHECKING:
    from verifier.tables.source import ReadOptions


class EmptyCells(StrEnum):
    error = "error"
    drop = "drop"


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    na: Annotated[
        list[str] | None, option("--na", "TEXT", FILES, "Treat this text as an empty cell. May be repeated.")
    ] = None
    empty_cells: Annotated[
        EmptyCells,
        option("--empty-cells", "error|drop", FILES, "Stop at an empty cell in a used column, or leave its row out."),
    ] = EmptyCells.error
    encoding: Annotated[str, option("--encoding", "NAME", FILES, "The encoding of text files.")] = "utf-8"
    decimal: Annotated[
        DecimalMark | None, option("--decimal", "point|comma", FILES, "The decimal mark, where 1,234 is ambiguous.")
    ] = None
    sheet: Annotated[str | None, option("--sheet", "NAME", FILES, "A workbook's sheet, by name or number.")] = None

    @property
    def drops_rows(self) -> bool:
        return self.empty_cells is EmptyCells.drop

    def for_reading(self, sheet: str | None = None) -> "ReadOptions":
        """The reader's options. `sheet` overrides --sheet."""
        from verifier.tables.source import ReadOptions

        decimal: Any = self.decimal and self.decimal.value
        return ReadOptions(self.encoding, sheet or self.sheet, decimal, tuple(self.na or ()))
