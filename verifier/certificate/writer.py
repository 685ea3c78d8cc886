"""A result as a certificate (docs/certificate-format.md). The writer proposes; only the checker vouches."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from verifier.arithmetic.exact import setting_text
from verifier.certificate import check, folder
from verifier.certificate.cells import Columns, Json, feature_cells, label_cells, named_cells, number_cells
from verifier.certificate.errors import entries_of, require_same_rows
from verifier.certificate.originals import Originals
from verifier.certificate.proofs import proofs_of, tolerance_of
from verifier.exceptions import InputError
from verifier.multiplicity.beyond.result import BeyondResult
from verifier.multiplicity.contrasts import Gap
from verifier.multiplicity.plan import Progress
from verifier.multiplicity.queries import take
from verifier.multiplicity.result import Request, Result
from verifier.tables.categories import value_text
from verifier.tables.numbers import Numbers
from verifier.tables.text import quote


def write_certificate(result: Result, path: str | os.PathLike[str], *, assumptions: Sequence[str] = ()) -> None:
    """Write a folder with which anyone can confirm the result: `python check.py DIR` needs only Python.

    The folder holds the training data. It appears whole or not at all, and replaces only an earlier certificate.
    Under errors beyond labels it proves only the fragile verdicts, and its checker says so.

    Args:
        result: From a model's `certify`, `coefficients`, `contrast` or `gap`, in any arithmetic but "float".
        assumptions: Sentences for the checker to print as the writer's own statements.

    Raises:
        InputError: If the folder holds something else or cannot be written, or the format's limits are passed.
    """
    write(result, path, assumptions=assumptions)


def write(
    result: Result,
    path: str | os.PathLike[str],
    *,
    assumptions: Sequence[str] = (),
    originals: Originals | None = None,
    progress: Progress | None = None,
) -> None:
    """With `originals`, columns keep their names from the files, and eligibility is stated as conditions on them."""
    if not isinstance(result, Result):
        raise InputError(f"result is {quote(result)}. Give what certify or coefficients returned.")
    require_guarantee(result._request.plan.method.arithmetic)
    stated = [assumptions] if isinstance(assumptions, str) else assumptions
    if not isinstance(stated, Sequence) or not all(isinstance(sentence, str) for sentence in stated):
        raise InputError(f"assumptions is {quote(assumptions)}. Give a list of sentences.")
    folder.destination(path)
    request, claims = result._request, claims_of(result)
    train = Columns(originals.train.has) if originals else Columns()
    decisions = Columns(originals.decisions.has) if originals and originals.decisions else Columns()
    model, errors = _model(request, train, originals), entries_of(result, train, originals)
    top = {
        "sources": originals.sources(train) if originals else {"train": None, "decisions": None, "options": {}},
        "assumptions": [*result.settings.get("assumptions", ()), *stated],
        "model": model,
        "errors": errors,
        "question": _question(request, [claim["id"] for claim in claims], decisions, originals),
        "scope": _scope(result),
        "tolerance": tolerance_of(result, _half(progress, 0)),
        "summary": result.summary,
        "decisions": claims,
        **proofs_of(result, _half(progress, 1)),
    }
    if originals:
        originals.add_training_ids(train)
    folder.publish(path, top, train, decisions, lambda draft: _require_readable(draft, result))


def require_guarantee(arithmetic: str) -> None:
    if arithmetic == "float":
        raise InputError("Float arithmetic proves nothing, so it has no certificate. Use auto arithmetic.")


def limited_to(result: Result, places: Sequence[int]) -> Result:
    """The coefficients at these places."""
    rows, request = list(places), result._request
    if isinstance(result, BeyondResult):
        plain = limited_to(result._plain, rows)
        limited = BeyondResult(plain, result.declared, result._problem, result._ranges, result._lines[rows])
        limited.settings = result.settings
        return limited
    request = replace(request, queries=request.queries[rows], ids=request.ids[rows])
    return Result(request, result._outcome[rows], result.settings, result.notes)


def claims_of(result: Result) -> list[Json]:
    frame = result.to_frame()
    frame[["lower", "upper"]] = frame[["lower", "upper"]].replace([np.inf, -np.inf], np.nan)
    claims: list[Any] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [
        {**claim, "decision": None if claim["decision"] is None else value_text(claim["decision"])} for claim in claims
    ]


def _scope(result: Result) -> str:
    if isinstance(result, BeyondResult):
        return "fragile-only"
    return "bounds" if result._request.plan.method.name == "box" else "exact"


def _half(progress: Progress | None, which: int) -> Progress | None:
    return progress and (lambda done, total: progress(which * total + done, 2 * total))


def _model(request: Request, train: Columns, originals: Originals | None) -> Json:
    model, system, labels = request.model, request.plan.system, request.plan.labels
    features, rows = model._encoding.features, system.merged.set_of
    for name, cells in feature_cells(features, take(system.design, np.s_[:, int(model.intercept) :])).items():
        train[name] = named_cells(cells, rows)
    given, verified = label_cells(labels), None
    if model._verified is not None:
        verified = [cell if checked else "" for cell, checked in zip(given, model._verified.mask, strict=True)]
        given = label_cells(model._verified.given)
    weights = named_cells(number_cells(system.weights), rows)
    weight = originals.weight if originals else None if set(weights) == {"1"} else "weight"
    return {
        "features": [{"column": feature.name, "levels": feature.levels} for feature in features],
        "label": train.add(originals.label if originals else "label", given),
        "classes": None if isinstance(labels, Numbers) else labels.names,
        "weight": weight and train.add(weight, weights),
        "verified": verified and train.add_own("verified_label", verified),
        "ridge": setting_text(model.ridge),
        "intercept": model.intercept,
        "standardize": model.standardize,
    }


def _question(request: Request, ids: list[str], decisions: Columns, originals: Originals | None) -> Json:
    rule, features, difference = request.plan.rule, request.model._encoding.features, request.difference
    pairs: list[tuple[Json, Json | None]] | None = None
    if request.subject == "decisions":
        encoded = request.queries.features
        decisions.update(originals.decision_cells(features) if originals else feature_cells(features, encoded))
    elif isinstance(difference, Gap) and originals:
        decisions.update(originals.decision_cells(features))
        first, second = ({"mean": where} for where in originals.gap_sides(decisions))
        pairs, ids = [(first, second)], originals.decision_ids()
    elif isinstance(difference, Gap):
        decisions.update(feature_cells(features, difference.rows.numbers))
        first = {"mean": [decisions.add_mask("in_first_group", difference.first)]}
        second = {"mean": [decisions.add_mask("in_second_group", difference.second)]}
        pairs, ids = [(first, second)], list(map(str, range(len(difference.first))))
    elif difference is not None:
        pairs, ids = [({"coefficient": difference.plus}, {"coefficient": difference.minus})], []
    else:
        columns = request.queries.design().values.argmax(axis=1).tolist()
        pairs, ids = [({"coefficient": column}, None) for column in columns], []
    return {
        "id": decisions.add(originals.id_heading() if originals else "id", ids),
        "threshold": None if request.plan.several_classes or rule.kind == "epsilon" else setting_text(rule.value),
        "epsilon": setting_text(rule.value) if rule.kind == "epsilon" else None,
        "contrasts": pairs and [{"plus": plus, "minus": minus, "class": None} for plus, minus in pairs],
    }


def _require_readable(draft: Path, result: Result) -> None:
    try:
        read_back = check.Certificate(draft).errors
    except check.Rejected as rejection:
        raise InputError(f"This result does not fit the certificate format: {rejection}.") from None
    require_same_rows(result, read_back)
