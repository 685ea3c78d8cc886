"""Which decision each claim is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from verifier.exceptions import InputError
from verifier.tables.categories import value_key
from verifier.tables.claims import Claims
from verifier.tables.output import spreadsheet_safe
from verifier.tables.text import quote, suggestion

_SUGGESTED = 10_000

# An id as it is, as this program writes it in a CSV file, and in any letter case or as a float.
_SPELLINGS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (str, str),
    (spreadsheet_safe, str),
    (value_key, value_key),
)


def places_of(claims: Claims, ids: Sequence[str], noun: str) -> list[int | None]:
    """For each row, its place among `ids`; None for one that has no id and claims nothing."""
    places: list[int | None] = [None] * len(claims.rows)
    pending = [number for number, claim in enumerate(claims.rows) if claim.id or claim.parts]
    for ours, theirs in _SPELLINGS:
        spelled = defaultdict(list)
        for place, text in enumerate(ids if pending else ()):
            spelled[ours(text)].append(place)
        for number in pending:
            claim = claims.rows[number]
            if len(found := spelled.get(theirs(claim.id), [])) > 1:
                raise InputError(
                    f"{claims.name}, {claim.row}: the id {quote(claim.id)} fits {len(found):,} {noun}s. "
                    "Give them ids that differ, and spell the claim's as one of those."
                )
            places[number] = found[0] if found else None
        pending = [number for number in pending if places[number] is None]
    if pending:
        raise _unknown(claims, pending, ids, noun)
    _refuse_repeats(claims, places)
    return places


def _unknown(claims: Claims, pending: Sequence[int], ids: Sequence[str], noun: str) -> InputError:
    claim = claims.rows[pending[0]]
    if not claim.id:
        return InputError(f"{claims.name}, {claim.row}: the id is empty. Fill it in, or remove the row.")
    others = f" Nor has any the id of {len(pending) - 1:,} more of the claims." * (len(pending) > 1)
    near = "" if claim.id.isdigit() else suggestion(claim.id, ids[:_SUGGESTED])
    known = f" The {noun}s' ids run from {quote(ids[0])} to {quote(ids[-1])}." if ids else ""
    return InputError(f"{claims.name}, {claim.row}: no {noun} has the id {quote(claim.id)}.{near}{others}{known}")


def _refuse_repeats(claims: Claims, places: Sequence[int | None]) -> None:
    first: dict[int, str] = {}
    for claim, place in zip(claims.rows, places, strict=True):
        if place is not None and first.setdefault(place, claim.row) != claim.row:
            raise InputError(
                f"{claims.name}, {claim.row}: the id {quote(claim.id)} is also in {first[place]}. Put all that is "
                "claimed about it in one row, and judge each certifier or budget on its own."
            )
