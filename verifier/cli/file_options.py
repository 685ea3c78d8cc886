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


class ValueLabels(StrEnum):
    labels = "labels"
    codes = "codes"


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
    separator: Annotated[
        str | None, option("--separator", "MARK", FILES, "What separates cells in text: a character, tab or space.")
    ] = None
    names: Annotated[
        list[str] | None, option("--names", "A,B", FILES, "The column names, in order, of files with no header.")
    ] = None
    value_labels: Annotated[
        ValueLabels | None,
        option("--value-labels", "labels|codes", FILES, "What to read from labelled Stata and SPSS columns."),
    ] = None

    @property
    def drops_rows(self) -> bool:
        return self.empty_cells is EmptyCells.drop

    def for_reading(self, sheet: str | None = None) -> "ReadOptions":
        """The reader's options. `sheet` overrides --sheet."""
        from verifier.tables.features import split_list
        from verifier.tables.source import ReadOptions

        value_labels: Any = self.value_labels and self.value_labels.value
        decimal: Any = self.decimal and self.decimal.value
        return ReadOptions(
            encoding=self.encoding,
            sheet=sheet or self.sheet,
            decimal=decimal,
            na=tuple(self.na or ()),
            separator=self.separator,
            names=tuple(split_list(self.names or ())),
            value_labels=value_labels,
        )
