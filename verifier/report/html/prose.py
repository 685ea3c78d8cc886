"""The terminal's sentences and tables, collected for a template, so that both say the same."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from verifier.report.layout import Page


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str
    """< or > for each column."""


@dataclass(frozen=True)
class Definitions:
    terms: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Section:
    heading: str
    blocks: list[str | Table | Definitions] = field(default_factory=list)


class Prose(Page):
    """A page that keeps what is written to it. It must start with a heading."""

    def __init__(self) -> None:
        super().__init__(io.StringIO())
        self.sections: list[Section] = []

    def heading(self, text: str) -> None:
        self.sections.append(Section(text))

    def paragraph(self, text: str, *, indent: int = 0, style: str | None = None) -> None:
        self.sections[-1].blocks.append(text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
        self.sections[-1].blocks.append(Table(header, list(rows), align))

    def definitions(self, items: Sequence[tuple[str, str]]) -> None:
        self.sections[-1].blocks.append(Definitions(items))
