"""A result's error models as the entries of `errors`, with the training columns that those name."""

from collections.abc import Sequence
from decimal import Decimal

from verifier.api.answer import Answer
from verifier.api.errors import LabelErrors
from verifier.api.settings import describe_errors
from verifier.api.units import in_units
from verifier.certificate.cells import Columns, Json, named_cells, unused_name
from verifier.certificate.checker import errors as checked
from verifier.certificate.originals import Originals
from verifier.core.arithmetic.numbers import Indices, Mask
from verifier.core.errors import AllowedAdditions, AllowedLabels, AllowedRemovals, AllowedShifts
from verifier.exceptions import InputError


def entries_of(answer: Answer, train: Columns, originals: Originals | None) -> list[Json]:
    verified = answer.assumptions.verified.mask if answer.assumptions.verified else None
    entries = []
    for place, (each, stated) in enumerate(zip(answer.solver.errors, answer.stated, strict=True)):
        if isinstance(each, AllowedAdditions):
            described = describe_errors(each, answer.fitted.classes)
            ranges = {name: described[name] for name in ("domain", "label", "weight")}
            entries.append({"kind": "added", **_budget(each.budget), **ranges})
            continue
        if originals:
            where = originals.where(originals.scopes[place], train)
        else:
            name = "may_not_belong" if isinstance(each, AllowedRemovals) else "may_be_wrong"
            where = _masked(train, name, each.eligible, verified if isinstance(each, AllowedLabels) else None)
        if isinstance(each, AllowedLabels):
            given = stated if answer.only_labels and isinstance(stated, LabelErrors) else None
            budget_by = originals.scopes[place].budget_by if originals else None
            entries.append(_labels(in_units(each), given, where, train, originals, budget_by))
        elif isinstance(each, AllowedShifts):
            shifts = {name: train.add_interval(name, *ends) for name, ends in each.deltas.items()}
            entries.append({"kind": "features", **_budget(each.budget), "where": where, "shifts": shifts})
        else:
            entries.append({"kind": "removed", **_budget(each.budget), "where": where})
    return entries


def require_same_rows(answer: Answer, read_back: Sequence[checked.Errors], order: Indices) -> None:
    """The checker must find the same rows eligible and grouped as the engine did. train.csv has them in this order."""
    for ours, theirs in zip(answer.solver.errors, read_back, strict=True):
        same = isinstance(ours, AllowedAdditions) or theirs.eligible == ours.eligible[order].tolist()
        if isinstance(ours, AllowedLabels) and isinstance(theirs, checked.LabelErrors):
            places = {group: place for place, group in enumerate(theirs.caps)}
            same &= [places.get(group, len(places)) for group in theirs.groups] == ours.group_of[order].tolist()
        if not same:
            raise InputError(
                "The conditions or groups tell apart values that the model reads as one, such as 2.5 and 2.50, so a "
                "certificate cannot state them. Use one spelling for each value."
            )


def _masked(train: Columns, name: str, eligible: Mask, verified: Mask | None) -> list[Json]:
    """No condition is needed where only verified rows are left out."""
    return [] if (eligible if verified is None else eligible | verified).all() else [train.add_mask(name, eligible)]


def _budget(count: int, given: object = None) -> Json:
    text = str(given).strip().lower()
    spelled = f"{Decimal(text[:-1]):f}%" if text.endswith("%") else text if text == "all" else str(count)
    return {"budget": spelled, "count": count}


def _labels(
    allowed: AllowedLabels,
    given: LabelErrors | None,
    where: list[Json],
    train: Columns,
    originals: Originals | None,
    budget_by: str | None,
) -> Json:
    """`given` has the budgets as the user spelled them."""
    delta, groups = allowed.delta and train.add_interval("delta", *allowed.delta), None
    if allowed.caps:
        if originals and budget_by:
            column = originals.text_column(budget_by, train)
        else:
            names = [*allowed.caps, unused_name("(no cap)", list(allowed.caps))]
            column = train.add_own("group", named_cells(names, allowed.group_of))
        spelled = given.group_budgets if given and given.group_budgets else allowed.caps
        caps = [
            {"value": train[column][int((allowed.group_of == place).argmax())], **_budget(*budget)}
            for place, budget in enumerate(zip(allowed.caps.values(), spelled.values(), strict=True))
        ]
        groups = {"column": column, "caps": caps}
    others = {"where": where, "direction": allowed.direction, "delta": delta, "groups": groups}
    return {"kind": "labels", **_budget(allowed.budget, given and given.budget), **others}
