"""Says where today's behaviour would break a program that was written against a record."""

import ast
import inspect
import math
from collections.abc import Mapping

from tests.compatibility.interface import Demands, Offers
from tests.compatibility.plain import Members, Unordered

# Sentences for people, which may be reworded but stay empty or filled. Notes may come and go, and assumptions be added.
PROSE = {"reason", "statement", "explanation"}
ROUNDING = 1e-9


def breaks(released, found, at=()):
    """Yields the path to each break, and what is wrong there."""
    if isinstance(found, inspect.Signature):
        yield from ((at, fault) for fault in _signature_faults(released, found))
    elif isinstance(found, Offers):
        yield from ((at, f"{offer} is gone") for offer in released if offer not in found)
    elif isinstance(found, Demands):
        yield from ((at, f"{demand} has become required") for demand in found if demand not in released)
    elif at and at[-1] in ("notes", "assumptions") and isinstance(released, list) and isinstance(found, list):
        if not all(isinstance(text, str) for text in found) or (at[-1] == "assumptions" and len(found) < len(released)):
            yield at, f"was {released!r}, is {found!r}"
    elif isinstance(released, dict) and isinstance(found, Mapping):
        yield from _field_breaks(released, found, at)
    elif isinstance(released, list) and isinstance(found, list):
        if len(released) != len(found):
            yield at, f"had {len(released)} items, has {len(found)}"
        for place, pair in enumerate(zip(released, found, strict=False)):
            yield from breaks(*pair, (*at, place))
    elif not _same(released, found, prose=any(step in PROSE for step in at[-2:])):
        yield at, f"was {released!r}, is {found!r}"


def _field_breaks(released, found, at):
    kept = [name for name in released if name in found]
    yield from (((*at, name), "is gone") for name in released if name not in kept)
    if not isinstance(found, Unordered | Members) and len(kept) == len(released) and list(found)[: len(kept)] != kept:
        yield at, f"must begin with {kept}, and has {list(found)}"
    for name in kept:
        yield from breaks(released[name], found[name], (*at, name))


def _same(released, found, prose):
    if isinstance(released, float) and isinstance(found, float):
        return math.isclose(released, found, rel_tol=ROUNDING, abs_tol=ROUNDING)
    if prose and isinstance(released, str) and isinstance(found, str):
        return bool(released) == bool(found)
    return type(released) is type(found) and released == found


def signature_text(signature):
    """The parameters with their defaults, as Python source. A default that is no literal is `...`."""
    parameters = [p.replace(annotation=p.empty, default=_default(p)) for p in signature.parameters.values()]
    return str(inspect.Signature(parameters))


def _default(parameter):
    if parameter.default is parameter.empty:
        return parameter.empty
    try:
        return ast.literal_eval(repr(parameter.default))
    except (SyntaxError, ValueError):
        return ...


def _signature_faults(text, found):
    if not (isinstance(text, str) and text.startswith("(")):
        yield f"was the value {text!r}, is a method"
        return
    released = inspect.signature(eval(f"lambda {text[1:-1]}: None")).parameters
    for place, (name, old) in enumerate(released.items()):
        new = found.parameters.get(name)
        if new is None:
            yield f"the parameter {name} is gone"
        elif new.kind not in (old.kind, new.POSITIONAL_OR_KEYWORD):
            yield f"{name} has become {new.kind.description}"
        elif old.kind != old.KEYWORD_ONLY and list(found.parameters).index(name) != place:
            yield f"{name} has moved"
        elif old.default is not old.empty and _default(new) != old.default:
            yield f"the default of {name} was {old.default!r}, is {new.default!r}"
    for name, new in found.parameters.items():
        if name not in released and new.default is new.empty and new.kind not in (new.VAR_POSITIONAL, new.VAR_KEYWORD):
            yield f"the new parameter {name} has no default"
