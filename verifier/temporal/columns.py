"""The columns of a user's table as codes: people, labels and groups. The work is done once a distinct value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from verifier.exceptions import InputError
from verifier.tables.categories import BOOLEAN_CODES, merge, plain_number, sort_key, value_key, value_text
from verifier.tables.classes import MAX_CLASSES
from verifier.tables.text import fold, listing, quote
from verifier.temporal.rows import UNKNOWN, Codes
from verifier.temporal.sources import ColumnSource

_LIKE_MISSING = {"na", "n/a", "nan", "null", "<na>", ".", "-", "?"}


def read_people(source: ColumnSource, name: object) -> tuple[Codes, "pd.Series[str]", tuple[str, ...]]:
    """Each row's person, each person's id as text, and notes. The numbering does not depend on the rows' order."""
    codes, values = source.distinct(name)
    ids = (values.map(value_text) if values.dtype.kind == "f" else values).astype(str).str.strip()
    keys = ids.str.lower()
    if keys.str.endswith(".0").any():
        keys = keys.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    people, distinct = pd.factorize(keys, sort=True)
    spelling = np.empty(len(distinct), dtype=np.intp)
    spelling[people[::-1]] = np.arange(len(people))[::-1]
    notes: tuple[str, ...] = ()
    if len(distinct) < len(people):
        other = int((spelling[people] != np.arange(len(people))).argmax())
        notes = (
            f"{source.name}, column {quote(name)}: ids that differ only in case or spaces, such as "
            f"{quote(values.iloc[other])} and {quote(values.iloc[spelling[people[other]]])}, are one person.",
        )
    if (padded := distinct.str.startswith("0")).any():
        bare = distinct[padded].str.lstrip("0")
        if (twins := pc.is_in(pa.array(bare), pa.array(distinct)).to_numpy(zero_copy_only=False)).any():
            notes += (
                f"{source.name}, column {quote(name)}: ids such as {quote(distinct[padded][twins][0])} and "
                f"{quote(bare[twins][0])} are two people. If a spreadsheet dropped the leading zeros, restore them.",
            )
    return people[codes], ids.iloc[spelling].reset_index(drop=True), notes


def column_names(given: object, what: str) -> list[str]:
    """One column's name, or several that together tell people or groups apart."""
    names = [str(name) for name in given] if isinstance(given, list | tuple) else [str(given)]
    if not names or len(set(map(fold, names))) < len(names):
        raise InputError(f"The {what} is {listing(names) or 'no column'}. Name one or more columns, each once.")
    return names


def combine(columns: Sequence[tuple[Codes, "pd.Series[str]"]]) -> tuple[Codes, "pd.Series[str]"]:
    """A code for each combination of values that occurs, and its name, such as `A / 1`. No two names are equal."""
    (codes, names), *others = columns
    if others:
        names = _quoted_if_slashed(names)
    for own_codes, own_names in others:
        pairs, codes = np.unique(codes * len(own_names) + own_codes, return_inverse=True)
        left, right = names.iloc[pairs // len(own_names)], _quoted_if_slashed(own_names).iloc[pairs % len(own_names)]
        names = left.reset_index(drop=True) + " / " + right.reset_index(drop=True)
    return codes, names


def _quoted_if_slashed(names: "pd.Series[str]") -> "pd.Series[str]":
    return names.mask(names.str.contains('[/"]'), '"' + names.str.replace('"', '""') + '"')


@dataclass(frozen=True)
class Coded:
    """Several columns coded by one sorted list of names. A blank is UNKNOWN."""

    names: tuple[str, ...]
    columns: tuple[Codes, ...]
    notes: tuple[str, ...]


def share_names(
    columns: Sequence[tuple[Codes, Sequence[object]]], what: str, renames: Mapping[str, object] | None = None
) -> Coded:
    """Recodes `(codes, values)` columns by the union of their values. `renames` is keyed by `value_key`."""
    _check_count(max(len(own) for _, own in columns), what, slack=10)
    values = [(renames or {}).get(value_key(value), value) for _, own in columns for value in own]
    texts = [value if isinstance(value, str) else value_text(value) for value in values]
    keys = set(map(value_key, texts))
    if keys <= {*BOOLEAN_CODES, "0", "1"} and not keys <= set(BOOLEAN_CODES):
        texts = [BOOLEAN_CODES.get(value_key(text), text) for text in texts]
    # Equal values are joined first, so that the notes speak only of different spellings.
    slots = {text: slot for slot, text in enumerate(dict.fromkeys(texts))}
    counts = np.concatenate([np.bincount(codes + 1, minlength=len(own) + 1)[1:] for codes, own in columns])
    slot_of = np.array([slots[text] for text in texts], dtype=np.intp)
    # `merge` keeps the commonest spelling, and the first of equally common ones.
    order = np.argsort(-np.bincount(slot_of, weights=counts, minlength=len(slots)), kind="stable")
    found = merge(np.arange(len(slots)), [*np.array(list(slots), dtype=object)[order]], what)
    _check_count(len(found.names), what)
    _refuse_twins(found.names, what)
    label_of = found.index[np.argsort(order)][slot_of]
    parts = np.split(label_of, np.cumsum([len(own) for _, own in columns])[:-1])
    recoded = [np.append(part, UNKNOWN)[codes] for part, (codes, _) in zip(parts, columns, strict=True)]
    doubts = (
        f"{what}: {quote(name)} counts as a value of its own. If it marks a missing value, use --na {quote(name)}."
        for name in found.names
        if fold(name) in _LIKE_MISSING
    )
    return Coded(found.names, tuple(recoded), (*found.notes, *doubts, *_look_alikes(found.names, what)))


def probability_columns(names: Sequence[str], prefix: str, what: str) -> dict[str, str]:
    """Label to column, in the labels' sorted order, for the columns that begin with `prefix`."""
    found: dict[str, str] = {}
    stem = prefix.strip().rstrip("_")
    pattern = re.escape(stem) + ("[_ ]*" if stem == prefix.strip() else "[_ ]+") + "(.+)"
    for name in names:
        if match := re.fullmatch(pattern, name.strip(), re.IGNORECASE):
            if any(value_key(label) == value_key(match[1]) for label in found):
                raise InputError(f"{what} has more than one column of probabilities for {quote(match[1])}. Keep one.")
            found[match[1]] = name
    if len(found) < 2:
        raise InputError(
            f"{what} needs a column of probabilities for each label, named {quote(prefix)} and then the label. "
            f"It has {listing(names)}."
        )
    return {label: found[label] for label in sorted(found, key=sort_key)}


def _check_count(count: int, what: str, slack: int = 1) -> None:
    if count > slack * MAX_CLASSES:
        raise InputError(
            f"{what} has {count:,} different values, and the limit is {MAX_CLASSES:,}. "
            "Name a column of categories, or put amounts into bands."
        )


def _look_alikes(names: Sequence[str], what: str) -> list[str]:
    """A stray spelling would count as a change of label. Signs and decimal points are meant, so they are kept."""
    seen: dict[str, str] = {}
    for name in names:
        letters = re.sub(r"(?<=[^\W\d])[ _-](?=[^\W\d])|[\u0300-\u036f]|[.,;]$", "", normalize("NFKD", fold(name)))
        if letters and (other := seen.setdefault(letters, name)) != name:
            return [f"{what}: {quote(other)} and {quote(name)} count as two values. If they are one, spell them alike."]
    return []


def _refuse_twins(names: Sequence[str], what: str) -> None:
    """Codes such as 01 and 1 may be two labels or one, and a wrong guess would count as a change of label."""
    seen: dict[object, str] = {}
    for name in names:
        number = plain_number(name)
        if number is not None and number == number.to_integral_value() and seen.setdefault(number, name) != name:
            raise InputError(
                f"{what} spells one number as both {quote(seen[number])} and {quote(name)}. "
                "Use one spelling, or give the two different names."
            )
