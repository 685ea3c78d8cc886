"""The error models as plain JSON values, for a result's settings. Exact numbers are text, such as "4.4" or "1/3"."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from verifier.arithmetic.exact import setting_text
from verifier.multiplicity.beyond.allowed import AllowedAdditions, AllowedShifts, AnyAllowed, Span
from verifier.multiplicity.label_errors import Allowed
from verifier.multiplicity.queries import take
from verifier.multiplicity.settings import _step_text
from verifier.multiplicity.system import Mask
from verifier.tables.numbers import Numbers

if TYPE_CHECKING:
    from verifier.multiplicity.model import Model


def describe_errors(model: Model, allowed: AnyAllowed) -> dict[str, Any]:
    if isinstance(allowed, AllowedAdditions):
        return {"kind": "missing", "budget": allowed.budget, **_added_rows(model, allowed)}
    counts = {"budget": allowed.budget, "eligible_rows": int(allowed.eligible.sum())}
    if isinstance(allowed, AllowedShifts):
        deltas = {name: _delta(ends, allowed.eligible) for name, ends in allowed.deltas.items()}
        return {"kind": "features", **counts, "deltas": deltas}
    if isinstance(allowed, Allowed):
        delta = allowed.delta and _delta(allowed.delta, allowed.eligible)
        caps = dict(allowed.caps) or None
        return {"kind": "labels", **counts, "direction": allowed.direction, "delta": delta, "group_budgets": caps}
    return {"kind": "spurious", **counts}


def _delta(ends: tuple[Numbers, Numbers], eligible: Mask) -> list[str]:
    return [_step_text(take(end, eligible) if eligible.any() else end) for end in ends]


def _added_rows(model: Model, allowed: AllowedAdditions) -> dict[str, Any]:
    """Each column has either the `values` that it may take, or a `low` and a `high` end."""
    label = _values(allowed.label)
    if model._classes is not None:
        label = {"values": [model._classes.names[code == "1"] for code in label["values"]]}
    domain = {name: _values(values) for name, values in allowed.features.items()}
    return {"domain": domain, "label": label, "weight": setting_text(allowed.weight)}


def _values(values: Span | tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(values, Span):
        return {"values": list(values)}
    low, high = setting_text(values.low), setting_text(values.high)
    return (
        {"values": list(dict.fromkeys([low, high]))} if values.ends_only or low == high else {"low": low, "high": high}
    )
