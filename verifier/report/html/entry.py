"""`write_report`: the page for a result or an audit that was made in Python."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from verifier.api.answer import Answer
from verifier.api.contrasts import Contrast, Gap
from verifier.api.parity import Parity
from verifier.api.per_row import Rows
from verifier.api.result import Result, answer_of
from verifier.api.together import Together
from verifier.certificate.joint_proofs import joint_claims
from verifier.certificate.writer import claims_of
from verifier.exceptions import InputError
from verifier.report.findings import Comparison, Findings, Provenance
from verifier.report.html.audit import write_audit_report
from verifier.report.html.certify import write_certify_report
from verifier.report.html.joint import write_joint_report
from verifier.report.joint_findings import ParityFindings, TogetherFindings
from verifier.report.tally import Groups
from verifier.tables.categories import distinct, merge
from verifier.tables.error_scope import ErrorScope
from verifier.tables.numbers import row_place, to_vector
from verifier.tables.text import quote
from verifier.temporal.audit import Audit


def write_report(
    subject: Result | Together | Parity | Audit,
    path: str | os.PathLike[str],
    *,
    by: object = None,
    certificate: str | os.PathLike[str] | None = None,
    title: str | None = None,
    anonymous: bool = False,
) -> None:
    """Write one HTML page that works offline and prints well. It appears whole or not at all.

    Args:
        subject: What a model's `certify`, `coefficients`, `contrast`, `gap`, `together` or `parity` returned,
            or an audit.
        path: A file whose name ends in .html.
        by: For `certify` and `together`, one group name for each decision, such as `X_new["race"]`.
        certificate: The folder that `write_certificate` wrote for this result. The page says how to check it.
        title: A line above the finding, such as the model's name.
        anonymous: Name no training row. The errors that would change a decision are only counted.

    Raises:
        InputError: If the file cannot be written, or the certificate is that of another result.
    """
    file = _path(path, "path")
    if file.suffix.lower() != ".html":
        raise InputError(f"The report is HTML. End {quote(file)} with .html.")
    if not isinstance(title, str | None):
        raise InputError(f"title is {quote(title)}. Give text.")
    if not isinstance(anonymous, bool | np.bool_):
        raise InputError(f"anonymous is {quote(anonymous)}. Give True or False.")
    if isinstance(subject, Audit):
        if anonymous:
            raise InputError("An audit's page lists people by their ids, so it cannot be anonymous.")
        if by is not None or certificate is not None:
            raise InputError("An audit has no certificate, and gets its groups from verifier.audit(by=...).")
        write_audit_report(file, subject, title=title)
        return
    if not isinstance(subject, Result | Together | Parity):
        raise InputError(f"A {type(subject).__name__} has no report. Give what certify or audit returned.")
    folder = None if certificate is None else _path(certificate, "certificate")
    unproved = [] if folder is None else _unproved_in(folder, subject)
    if folder is not None and file.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{file} is in the certificate's folder, which holds nothing else. Put it beside that.")
    if not isinstance(subject, Result):
        joint, notes = _joint_findings(subject, by)
        write_joint_report(
            file, joint, certificate=folder, unproved=unproved, notes=notes, title=title, anonymous=anonymous
        )
        return
    groups, notes = _groups(by, subject)
    findings = Findings.of(subject, _provenance(answer_of(subject)), groups=groups)
    write_certify_report(
        file, subject, findings, certificate=folder, notes=subject.notes + notes, title=title, anonymous=anonymous
    )


def _joint_findings(found: Together | Parity, by: object) -> tuple[TogetherFindings | ParityFindings, tuple[str, ...]]:
    if isinstance(found, Parity) and by is not None:
        raise InputError("A parity has its own two groups. Leave out by.")
    (groups, notes), provenance = _groups(by, found.singly), _provenance(answer_of(found.singly))
    findings = (
        ParityFindings(found, provenance)
        if isinstance(found, Parity)
        else TogetherFindings(found, provenance, (), groups)
    )
    return findings, found.notes + notes


def _path(given: object, name: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{name} is {quote(given)}. Give a path.")
    return Path(given).expanduser()


def _groups(by: object, result: Result) -> tuple[Groups | None, tuple[str, ...]]:
    if by is None:
        return None, ()
    if isinstance(by, str):
        raise InputError(f"by is {quote(by)}. Give one group name for each decision, as in X_new[{by!r}].")
    Rows(len(result), answer_of(result).question.ids, "decisions").check(by, "by")
    found = merge(*distinct(to_vector(by, "by"), row_place("by"), allow_blank=True), "by")
    name = by.name if isinstance(by, pd.Series) else None
    return Groups.of("group" if name is None else str(name), found), tuple(found.notes)


def _provenance(answer: Answer) -> Provenance:
    """In the names of the arguments, since there are no files."""
    training, rows = answer.fitted.fit.training, answer.fitted.rows.count
    features = training.features
    return Provenance(
        train="the training data",
        label="y",
        features=tuple(feature.name for feature in features),
        levels={feature.name: len(feature.levels) for feature in features if feature.levels is not None},
        weight=None if (training.weights.values == 1).all() else "sample_weight",
        scopes=[ErrorScope(each.kind, str(each.budget).strip(), budget_by="groups") for each in answer.stated],
        has_training_ids=not answer.fitted.ids.equals(pd.RangeIndex(rows)),
        training_rows=np.arange(rows),
        comparison=_comparison(answer),
    )


def _comparison(answer: Answer) -> Comparison | None:
    difference, names = answer.question.difference, answer.fitted.coefficient_names
    if isinstance(difference, Contrast):
        return Comparison((names[difference.plus],), (names[difference.minus],))
    if isinstance(difference, Gap):
        first, second = difference.names
        sizes = int(difference.first.sum()), int(difference.second.sum())
        return Comparison((f"group = {first}",), (f"group = {second}",), sizes)
    return None


def _unproved_in(folder: Path, subject: Result | Together | Parity) -> list[str]:
    """The joint figures that it does not vouch for. The page must not point to the proof of something else."""
    try:
        top = json.loads((folder / "certificate.json").read_bytes())
        claims, joint = top["decisions"], top.get("joint", {"claims": {}, "unproved": {}})
        figures = joint["claims"] | joint["unproved"]
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{folder} holds no certificate. Write it first, with write_certificate.") from None
    if isinstance(subject, Result):
        is_its_own = claims == claims_of(subject)
    else:
        is_its_own = claims == claims_of(subject.singly) and figures == joint_claims(subject)
    if not is_its_own:
        raise InputError(f"{folder} is the certificate of another result. Write it again, with write_certificate.")
    return list(joint["unproved"])
