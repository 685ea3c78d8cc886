"""How a file was read, as entries of `sources.options`: one for each field of `ReadOptions` that is not its default."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from verifier.certificate.checker.reading import need, quote
from verifier.tables.source import ReadOptions

_OF_DECISIONS = "decisions "


def recorded(train: ReadOptions, decisions: ReadOptions | None = None) -> dict[str, list[str]]:
    """The decisions have entries only where they differ from training. An empty one stands for the default."""
    usual, other = _entries(train), _entries(decisions or train)
    differing = [name for name in usual | other if usual.get(name) != other.get(name)]
    return usual | {_OF_DECISIONS + name: other.get(name, []) for name in differing}


def replayed(options: Mapping[str, Sequence[str]], role: str) -> ReadOptions:
    """The options for the role "train" or "decisions". Entries that no command line could give are `Rejected`."""
    given: dict[str, Any] = {}
    for field, hint in get_type_hints(ReadOptions).items():
        name = _entry_name(field)
        values = options.get(name, ())
        if role == "decisions":
            values = options.get(_OF_DECISIONS + name, values)
        if not values:
            continue
        kinds = [hint, *get_args(hint)]
        choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
        is_list = any(get_origin(kind) is tuple for kind in kinds)
        need(is_list or len(values) == 1, f"the option {quote(name)} takes one value")
        for value in values:
            valid = value in choices if choices else not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in value)
            need(valid, f"the option {quote(name)} cannot be {quote(value)}")
        given[field] = tuple(values) if is_list else values[0]
    return ReadOptions(**given)


def in_words(options: ReadOptions) -> str:
    """Empty for the defaults."""
    return "; ".join(f"{name} {', '.join(map(quote, values))}" for name, values in _entries(options).items())


def _entries(options: ReadOptions) -> dict[str, list[str]]:
    defaults = ReadOptions()
    return {
        _entry_name(field.name): [value] if isinstance(value, str) else list(value)
        for field in fields(options)
        if (value := getattr(options, field.name)) != getattr(defaults, field.name)
    }


def _entry_name(field: str) -> str:
    return field.replace("_", " ")
