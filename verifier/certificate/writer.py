"""A result as a certificate (docs/reference/certificate-format.md). The writer proposes; only the checker vouches."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from verifier.api.answer import Answer
from verifier.api.contrasts import Gap
from verifier.api.joint import JointResult
from verifier.api.kernels import kernel_settings
from verifier.api.named_rows import anonymous_reason
from verifier.api.result import Result, answer_of
from verifier.certificate import folder
from verifier.certificate.assembly import assembled
from verifier.certificate.cells import Columns, Json, feature_cells, label_cells, named_cells, number_cells
from verifier.certificate.checker.certificate import Certificate
from verifier.certificate.checker.reading import Rejected, Table
from verifier.certificate.checker.setting import Setting
from verifier.certificate.errors import entries_of, require_same_rows
from verifier.certificate.joint_proofs import JointProofs, require_joint_proofs
from verifier.certificate.kernel_proofs import prove_kernel_ridge
from verifier.certificate.logistic_proofs import prove_logistic
from verifier.certificate.originals import Originals
from verifier.certificate.proofs import Proved, Request
from verifier.certificate.ridge_proofs import prove_labels, prove_logarithms
from verifier.certificate.row_proofs import prove_beyond_labels
from verifier.core.arithmetic.numbers import Indices, Numbers, take
from verifier.core.units import UnitRule
from verifier.exceptions import InputError
from verifier.parallel import Progress
from verifier.solvers import Use
from verifier.tables.categories import value_text
from verifier.tables.settings import setting_text
from verifier.tables.text import quote

# The first that does not return None proves the result.
_KINDS_OF_PROOF: list[Callable[[Request], Proved | None]] = [
    prove_logistic,
    prove_kernel_ridge,
    prove_logarithms,
    prove_labels,
    prove_beyond_labels,
]


def write_certificate(
    result: Result | JointResult,
    path: str | os.PathLike[str],
    *,
    assumptions: Sequence[str] = (),
    anonymous: bool = False,
) -> None:
    """Write a folder with which anyone can confirm the result: `python check.py DIR` needs only Python.

    The folder holds the training data. It appears whole or not at all, and replaces only an earlier certificate.
    For logistic regression, and under errors beyond labels, it proves verdicts but not ranges, and its checker marks
    any verdict that it cannot.

    Args:
        result: From a model's `certify`, `coefficients`, `contrast`, `gap`, `together` or `parity`, in any
            arithmetic but "float".
        assumptions: Sentences for the checker to print as the writer's own statements.
        anonymous: Put the training rows in another order. Their values remain, and may identify people.

    Raises:
        InputError: If the folder holds something else or cannot be written, or the format's limits are passed.
    """
    write(result, path, assumptions=assumptions, anonymous=anonymous)


def write(
    result: Result | JointResult,
    path: str | os.PathLike[str],
    *,
    assumptions: Sequence[str] = (),
    anonymous: bool = False,
    originals: Originals | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """With `originals`, columns keep their names from the files, and eligibility is stated as conditions on them.

    Returns the names of the joint figures, or the counts of logistic claims, that the checker does not vouch for.
    """
    singly = result.singly if isinstance(result, JointResult) else result
    answer = answer_of(singly)
    if isinstance(result, JointResult):
        require_joint_proofs(answer.fitted)
    answer.entry.require(Use.CERTIFICATE)
    require_guarantee(answer.solver.method.arithmetic)
    stated = [assumptions] if isinstance(assumptions, str) else assumptions
    if not isinstance(stated, Sequence) or not all(isinstance(sentence, str) for sentence in stated):
        raise InputError(f"assumptions is {quote(assumptions)}. Give a list of sentences.")
    if not isinstance(anonymous, bool | np.bool_):
        raise InputError(f"anonymous is {quote(anonymous)}. Give True or False.")
    folder.destination(path)
    originals = originals and replace(originals, anonymous=anonymous)
    claims = claims_of(singly)
    for claim in claims if anonymous else ():
        claim["reason"] = claim["reason"] and anonymous_reason(claim["reason"])
    train = Columns(originals.train.has) if originals else Columns()
    decisions = Columns(originals.decisions.has) if originals and originals.decisions else Columns()
    model, errors = _model(answer, train, originals), entries_of(answer, train, originals)
    question = _question(answer, [claim["id"] for claim in claims], decisions, originals)
    if originals:
        originals.add_training_ids(train)
    order = _shuffle(train) if anonymous else np.arange(answer.fitted.rows.count)
    tables = (_as_read("train.csv", train), _as_read("decisions.csv", decisions))
    setting: Json = {"model": model, "errors": errors, "question": question}

    def read_back(others: Json) -> Setting:
        return Setting(json.loads(json.dumps({"version": 2, **setting, **others})), *tables)

    def publish(proved: Proved, more: Json, inspect: Callable[[Path], None]) -> None:
        setting.update(scope=proved.scope, tolerance=proved.tolerance)
        top = {
            "version": 2,
            "sources": originals.sources(train) if originals else {"train": None, "decisions": None, "options": {}},
            "assumptions": [*singly.settings.get("assumptions", ()), *stated],
            **setting,
            **more,
            "summary": singly.summary,
            "decisions": claims,
            **proved.fields(),
        }
        require_same_rows(answer, read_back({}).errors, order)
        folder.publish(path, folder.files_of(top, train, decisions, assembled(proved.parts)), inspect)

    request = Request(answer, np.argsort(order), progress, read_back)
    with _fitting_the_format():
        if isinstance(result, JointResult):
            return JointProofs(result, request, decisions, originals).write(publish)
        proved = _prove(request)
        publish(proved, {}, _read_whole if _may_pass_limits(answer) else lambda draft: None)
    return list(proved.unproved)


def require_guarantee(arithmetic: str) -> None:
    if arithmetic == "float":
        raise InputError("Float arithmetic proves nothing, so it has no certificate. Use auto arithmetic.")


def claims_of(result: Result) -> list[Json]:
    frame = result.to_frame().drop(columns=["threshold", "epsilon"], errors="ignore")  # decisions.csv has these
    frame[["lower", "upper"]] = frame[["lower", "upper"]].replace([np.inf, -np.inf], np.nan)
    claims: list[Any] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [
        {**claim, "decision": None if claim["decision"] is None else value_text(claim["decision"])} for claim in claims
    ]


def _prove(request: Request) -> Proved:
    for prove in _KINDS_OF_PROOF:
        if (proved := prove(request)) is not None:
            return proved
    raise InputError(f"A certificate has no proofs for a {request.answer.fitted.fit.family} model. Leave it out.")


def _shuffle(train: Columns) -> Indices:
    """Sorts the rows by a hash of their cells, which leaves no trace of the order they had. Returns the order."""
    keys = [hashlib.sha256(ascii(row).encode()).digest() for row in zip(*train.values(), strict=True)]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    train.update({name: [cells[row] for row in order] for name, cells in train.items()})
    return np.array(order)


def _model(answer: Answer, train: Columns, originals: Originals | None) -> Json:
    training, labels, checks = answer.fitted.fit.training, answer.fitted.labels, answer.assumptions.verified
    features, rows = training.features, training.merged.set_of
    for name, cells in feature_cells(features, take(training.design, np.s_[:, int(training.intercept) :])).items():
        train[name] = named_cells(cells, rows)
    given, verified = label_cells(labels), None
    if checks is not None:
        verified = [cell if checked else "" for cell, checked in zip(given, checks.mask, strict=True)]
        given = label_cells(checks.given)
    weights = named_cells(number_cells(training.weights), rows)
    weight = originals.weight if originals else None if set(weights) == {"1"} else "weight"
    return {
        "features": [{"column": feature.name, "levels": feature.levels} for feature in features],
        "label": train.add(originals.label if originals else "label", given),
        "classes": None if isinstance(labels, Numbers) else labels.names,
        "weight": weight and train.add(weight, weights),
        "verified": verified and train.add_own("verified_label", verified),
        "ridge": setting_text(answer.fitted.fit.ridge),
        "intercept": training.intercept,
        "standardize": training.standardize,
        **({"kernel": kernel_settings(answer.fitted.kernel)} if answer.fitted.kernel else {}),
    }


def _question(answer: Answer, ids: list[str], decisions: Columns, originals: Originals | None) -> Json:
    question, features = answer.question, answer.fitted.fit.training.features
    rule, difference = question.rule, question.difference
    pairs: list[tuple[Json, Json | None]] | None = None
    if question.subject == "decisions":
        encoded = question.queries.features
        decisions.update(originals.decision_cells(features) if originals else feature_cells(features, encoded))
    elif isinstance(difference, Gap) and originals:
        decisions.update(originals.decision_cells(features))
        first, second = ({"mean": where} for where in originals.gap_conditions(decisions))
        pairs, ids = [(first, second)], originals.decision_ids()
    elif isinstance(difference, Gap):
        decisions.update(feature_cells(features, difference.rows.numbers))
        first = {"mean": [decisions.add_mask("in_first_group", difference.first)]}
        second = {"mean": [decisions.add_mask("in_second_group", difference.second)]}
        pairs, ids = [(first, second)], list(map(str, range(len(difference.first))))
    elif difference is not None:
        pairs, ids = [({"coefficient": difference.plus}, {"coefficient": difference.minus})], []
    else:
        columns = question.queries.design().values.argmax(axis=1).tolist()
        pairs, ids = [({"coefficient": column}, None) for column in columns], []
    limit = _limit(answer, decisions, originals)
    return {
        "id": decisions.add(originals.id_heading() if originals else "id", ids),
        "threshold": None if answer.entry.several_classes or rule.kind == "epsilon" else limit,
        "epsilon": limit if rule.kind == "epsilon" else None,
        "contrasts": pairs and [{"plus": plus, "minus": minus, "class": None} for plus, minus in pairs],
    }


def _limit(answer: Answer, decisions: Columns, originals: Originals | None) -> Json | str:
    """The threshold or the epsilon. One for each decision keeps its column's name, to be compared with the file."""
    rule, limits = answer.question.rule, answer.question.queries.limits
    if limits is not None:
        name = originals and originals.limit
        return {"column": decisions.add(name or rule.kind, number_cells(limits))}
    if answer.fitted.log_odds and rule.cutoff is not None:
        return {"cutoff": setting_text(rule.cutoff)}
    is_share = isinstance(rule, UnitRule) and rule.relative
    return {"share": setting_text(rule.value)} if is_share else setting_text(rule.value)


@contextmanager
def _fitting_the_format() -> Iterator[None]:
    try:
        yield
    except Rejected as rejection:
        raise InputError(f"This result does not fit the certificate format: {rejection}.") from None


def _as_read(name: str, columns: Columns) -> Table:
    return Table(name, len(next(iter(columns.values()))), columns)


def _may_pass_limits(answer: Answer) -> bool:
    """Floats keep to the format's limits on numbers. Fractions may be of any length, so they are read back."""
    training, delta = answer.fitted.fit.training, answer.only_labels and answer.only_labels.delta
    given = [training.design, training.weights, training.labels.codes, answer.question.queries.features, *(delta or ())]
    return any(numbers.fractions is not None for numbers in given) or bool(answer.bounds.exact.size)


def _read_whole(draft: Path) -> None:
    Certificate(draft).claims()
