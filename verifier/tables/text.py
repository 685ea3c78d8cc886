"""How users' text is compared and quoted. Light enough to import for `--help`."""

import difflib
import unicodedata
from collections.abc import Iterable

# What a word processor or an East Asian keyboard puts for ASCII, and marks that cannot be seen.
_LOOK_ALIKES = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},
    **str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u00ad\u061c\u200b\u200e\u200f\u2060\ufeff"),
}
_DIRECTION_MARKS = str.maketrans("", "", "\u061c\u200e\u200f")


def tidy(text: str) -> str:
    """The text in composed Unicode, with single spaces and none at its ends."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """The form in which names and values are compared: letter case, stray spaces and look-alikes do not count."""
    return tidy(text if text.isascii() else text.translate(_LOOK_ALIKES)).casefold()


def quote(value: object) -> str:
    """A value for a message: quoted, shortened, and with control characters spelled out."""
    text = str(value).translate(_DIRECTION_MARKS)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot move a terminal's cursor or reorder a line.

    The unseen marks that come with right-to-left text are dropped, as they are when text is compared.
    """
    return text if text.isprintable() else "".join(map(_printable_character, text.translate(_DIRECTION_MARKS)))


def _printable_character(character: str) -> str:
    is_harmless = character.isprintable() or unicodedata.category(character) == "Zs" or character in "\u200c\u200d"
    return character if is_harmless else ascii(character)[1:-1]


def listing(values: Iterable[object], limit: int = 12) -> str:
    """The first few values, quoted."""
    items = list(values)
    shown = ", ".join(quote(item) for item in items[:limit])
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def suggestion(name: str, choices: Iterable[str]) -> str:
    """A sentence, after a space, that offers the choice nearest to a mistyped name; or nothing."""
    spelling = {fold(choice): choice for choice in choices}
    near = difflib.get_close_matches(fold(name), spelling, n=1, cutoff=0.7)
    return f" Did you mean {quote(spelling[near[0]])}?" if near else ""


def count(number: int, noun: str, plural: str | None = None) -> str:
    """A number with its noun: `1 row`, `2,000 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
