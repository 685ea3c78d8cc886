"""Reading a folder's files. Nothing from them is printed except through `quote`, or after it has been validated."""

import csv
import decimal
import hashlib
import io
import json
import math
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

FORMAT = "verifier-certificate"
MAX_FILE_BYTES = 512 * 2**20
MAX_NUMBER_LENGTH = 1000
MAX_EXPONENT = 400
MAX_PROOF_LENGTH = 200_000
MAX_DENOMINATOR_BITS = 16_384
MAX_INFLUENCE_BITS = 2**34
MAX_CELLS = 10**8
MAX_CLASSES = 1000
MAX_DEPTH = 32

NUMBER = re.compile(r"(-?[0-9]+)(?:/([0-9]+)|(?:\.([0-9]+))?(?:[eE]([-+]?[0-9]{1,3}))?)")
SHORT_DECIMAL = re.compile(r"-?[0-9]{1,30}\.[0-9]{0,29}[1-9]")  # the usual cell, which is read more quickly
POWERS_OF_TEN = [10**power for power in range(31)]
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

Exact = Fraction | int


class Rejected(Exception):
    """The certificate is malformed, or does not prove what it claims."""


def need(condition: object, complaint: str) -> None:
    if not condition:
        raise Rejected(complaint)


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except Rejected as rejection:
        raise Rejected(f"{place}: {rejection}") from None


def quote(value: object, limit: int = 120) -> str:
    """Text in quotes on one line, with control characters escaped, so that it cannot pass for our own words."""
    if isinstance(value, str):
        return repr(value[:limit]) + ("..." if len(value) > limit else "")
    return "null" if value is None else f"a value of type {type(value).__name__}"


def about(value: Exact, rounding: str = decimal.ROUND_HALF_EVEN) -> str:
    return f"{decimal.Context(prec=7, rounding=rounding).divide(value.numerator, value.denominator):g}"


def typed(value: Any, kind: type, name: str) -> Any:
    need(type(value) is kind, f"{name} must be of type {kind.__name__}, not {quote(value)}")
    return value


def fields(value: Any, names: str, optional: Sequence[str] = ()) -> list[Any]:
    """The values of exactly these fields of a JSON object."""
    wanted = names.split()
    typed(value, dict, f"the object holding {names}")
    for name in wanted:
        need(name in value, f"the field {name} is missing")
    for name in value:
        need(name in wanted or name in optional, f"the field {quote(name)} is not known here")
    return [value[name] for name in wanted]


def choice(value: Any, options: Sequence[str], name: str) -> str:
    need(value in options, f"{name} cannot be {quote(value)}")
    return str(value)


def texts(value: Any, name: str) -> list[str]:
    return [typed(item, str, f"each of {name}") for item in typed(value, list, name)]


def positions(names: Sequence[str], what: str) -> dict[str, int]:
    found = {name: position for position, name in enumerate(names)}
    need(len(found) == len(names), f"{what} must be distinct")
    return found


def whole(value: Any, name: str, below: int = 10**18) -> int:
    need(0 <= typed(value, int, name) < below, f"{name} must be at least 0 and below {below}")
    return int(value)


def number(text: Any, limit: int = MAX_NUMBER_LENGTH) -> Exact:
    match = NUMBER.fullmatch(text) if len(typed(text, str, "a number")) <= limit else None
    over, under, decimals, exponent = match.groups("") if match else [""] * 4
    if not over or abs(int(exponent or 0)) > MAX_EXPONENT or not (under or "1").strip("0"):
        raise Rejected(f"{quote(text)} is not a number within the format's limits")
    power = int(exponent or 0) - len(decimals)
    top, bottom = digits(over + decimals) * 10 ** max(power, 0), digits(under) if under else 10 ** max(-power, 0)
    return Fraction(top, bottom) if top % bottom else top // bottom


def cell_number(text: str) -> Exact:
    if not SHORT_DECIMAL.fullmatch(text):
        return number(text)
    before, _, after = text.partition(".")
    return Fraction(int(before + after), POWERS_OF_TEN[len(after)])


def digits(text: str) -> int:
    """Decimal reads exactly, and is not held to Python's limit on the digits of an int, which may be as low as 640."""
    return int(text) if len(text) < 640 else int(decimal.Decimal(text))


def vector(value: Any, width: int) -> tuple[list[int], int]:
    numerators, denominator = fields(value, "numerators denominator")
    parts = texts([denominator, *typed(numerators, list, "numerators")], "a vector's integers")
    need(len(numerators) == width, f"a vector must have {width} numerators")
    for part in parts:
        valid = len(part) <= MAX_PROOF_LENGTH and re.fullmatch("-?[0-9a-f]+", part)
        need(valid, f"{quote(part)} is not a hexadecimal integer within the format's limits")
    need(int(denominator, 16) > 0, "a denominator must be positive")
    return [int(part, 16) for part in numerators], int(denominator, 16)


def integers(*columns: Sequence[Exact]) -> tuple[int, list[list[int]]]:
    """A common denominator, and the columns multiplied by it."""
    scale, denominators = 1, {value.denominator for column in columns for value in column}
    for denominator in denominators:
        scale = math.lcm(scale, denominator)
        need(scale.bit_length() <= MAX_DENOMINATOR_BITS, "the numbers' common denominator is past the format's limit")
    factors = {denominator: scale // denominator for denominator in denominators}
    return scale, [[value.numerator * factors[value.denominator] for value in column] for column in columns]


def read_file(path: Path) -> str:
    try:
        need(path.is_file(), "it is missing, or is not a regular file")
        need(path.stat().st_size <= MAX_FILE_BYTES, "it is larger than the format's limit of 512 MiB")
        return path.read_bytes().decode("utf-8")
    except (OSError, UnicodeDecodeError) as error:
        raise Rejected(f"it cannot be read as UTF-8 text ({type(error).__name__})") from None


def read_json(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        positions([key for key, _ in pairs], "the keys of an object")
        return dict(pairs)

    try:
        value = json.loads(
            read_file(path),
            object_pairs_hook=unique,
            parse_int=number,
            parse_float=lambda text: Fraction(number(text)),
            parse_constant=number,
        )
    except json.JSONDecodeError as error:
        raise Rejected(f"it is not valid JSON: {error}") from None
    except RecursionError:
        raise Rejected("it is nested too deeply") from None
    level = [value]
    for _ in range(MAX_DEPTH):
        contents = (item.values() if type(item) is dict else item for item in level if type(item) in (dict, list))
        level = [item for content in contents for item in content if type(item) in (dict, list)]
    need(not level, "it is nested too deeply")
    return value


def read_table(path: Path, sha256: Any) -> "Table":
    with at(path.name):
        text = read_file(path)
        if hashlib.sha256(text.encode()).hexdigest() != sha256:
            converted = hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest() == sha256
            cause = ": its line ends were changed to CRLF, as Git's core.autocrlf does. Get an unchanged copy"
            raise Rejected("its SHA-256 is not that in certificate.json" + cause * converted)
        need(text.endswith("\n"), "its last line is cut short")
        try:
            records = list(csv.reader(io.StringIO(text, newline=""), strict=True))
        except csv.Error as error:
            raise Rejected(f"it is not valid CSV: {error}") from None
        need(records[0] and len(set(map(len, records))) == 1, "every row must have as many cells as the header")
        columns = [[cell.removeprefix("'") for cell in column] for column in zip(*records, strict=True)]
        positions([column[0] for column in columns], "the column names")
    return Table(path.name, len(records) - 1, {column[0]: column[1:] for column in columns})


class Table(NamedTuple):
    name: str
    rows: int
    columns: dict[str, list[str]]

    def text(self, name: Any) -> list[str]:
        need(typed(name, str, "a column's name") in self.columns, f"{self.name} has no column {quote(name)}")
        return self.columns[name]

    def numbers(self, name: Any) -> list[Exact]:
        cells = self.text(name)
        with at(f"{self.name}, column {quote(name)}"):
            return list(map({cell: cell_number(cell) for cell in dict.fromkeys(cells)}.__getitem__, cells))

    def select(self, conditions: Any) -> tuple[list[bool], str]:
        """Which rows meet every condition, and the conditions in words."""
        chosen, words = [True] * self.rows, []
        for condition in typed(conditions, list, "conditions"):
            name, kind, test, values, empty = fields(condition, "column type test values empty")
            read: Callable[[str], Any] = number if choice(kind, ("text", "number"), "type") == "number" else str
            wanted, cells = [read(value) for value in texts(values, "values")], self.text(name)
            if choice(test, ("=", "!=", *ORDERINGS), "test") in ORDERINGS:
                need(kind == "number" and len(wanted) == 1, f"{test} compares with one number")
                meets = {cell: ORDERINGS[test](read(cell), wanted[0]) for cell in dict.fromkeys(cells) if cell}
            else:
                listed = set(wanted)
                meets = {cell: (read(cell) in listed) == (test == "=") for cell in dict.fromkeys(cells) if cell}
            meets[""] = typed(empty, bool, "empty")
            chosen = [so_far and meets[cell] for so_far, cell in zip(chosen, cells, strict=True)]
            blanks = f" (empty cells {'do' if empty else 'do not'} count)" if "" in cells else ""
            present = {read(cell) for cell in meets if cell}
            absent = [text for text in values if test not in ORDERINGS and read(text) not in present]
            blanks += f" (no row has {', '.join(map(quote, absent))})" if absent else ""
            words.append(f"{quote(name)} {test} {kind} [{', '.join(map(quote, values))}]{blanks}")
        return chosen, " where " + " and ".join(words) if words else ""

    def interval(self, value: Any) -> tuple[list[Exact], list[Exact], str]:
        """Each row's lowest and highest shift, and the interval in words."""
        ends: list[list[Exact]] = []
        words = []
        for end in fields(value, "low high"):
            per_row = type(end) is dict
            ends.append(self.numbers(*fields(end, "column")) if per_row else [number(end)] * self.rows)
            words.append(f"column {quote(end['column'])}" if per_row else end)
        need(max(ends[0]) <= 0 <= min(ends[1]), "an interval must include 0")
        widest = f" (at most {about(min(ends[0]))} to {about(max(ends[1]))})"
        return ends[0], ends[1], " to ".join(words) + widest * (dict in map(type, value.values()))
