"""From the files and options of a command line to a model, its error models and the decisions to certify."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from verifier import solvers
from verifier.api.allowed import resolve
from verifier.api.cautions import other_notes
from verifier.api.fitted import Fitted
from verifier.api.model import Model, fit, fitted_of
from verifier.cli.error_spec import ErrorSpec, within
from verifier.cli.options import RuleOptions, Task, TrainingOptions
from verifier.cli.saved_model import SavedModel, typed_options
from verifier.cli.verified_file import cell_name, with_verified_files
from verifier.core.solver import Method, MethodName
from verifier.exceptions import InputError
from verifier.report.findings import Comparison, Provenance
from verifier.report.tally import Groups
from verifier.tables.classes import MAX_CLASSES, class_places, to_classes
from verifier.tables.container import is_saved_model
from verifier.tables.features import (
    choose_features,
    class_labels,
    column_list,
    matching_frame,
    split_list,
    training_frame,
)
from verifier.tables.fill import count_blanks
from verifier.tables.kept_table import KeptTable
from verifier.tables.missing import LeftOut, MissingValues
from verifier.tables.reading import read_table
from verifier.tables.table import Table
from verifier.tables.text import count, fold, quote, suggestion

# A training column with more values than this adds no empty groups to --by.
_MOST_TRAINING_GROUPS = 50
# A mistyped id is compared with this many.
SUGGESTED_IDS = 10_000

_NUMBER = re.compile(r"[\d\s.,/+-]*([eE][+-]?\d+)?%?\s*")


@dataclass(frozen=True)
class Decisions:
    """The cases to certify: `X`, `ids` and `groups` have one entry for each row of `table`."""

    table: Table
    X: pd.DataFrame
    ids: NDArray[np.object_]
    groups: Groups | None
    left_out: Sequence[LeftOut]
    """The rows of the file, so far, that `--empty-cells drop` removed."""
    unanswered: Sequence[LeftOut]
    """Those of them that were asked about."""
    is_last: bool = True
    """False for a chunk that others follow."""

    def limits(self, rule: RuleOptions) -> dict[str, Any]:
        """As arguments of `certify`."""
        columns = {name: self.table.numbers(self.table.find(text, f"--{name}")) for name, text in _columns(rule)}
        return {"cutoff": rule.cutoff, "threshold": rule.threshold, "epsilon": rule.epsilon} | columns


def _columns(rule: RuleOptions | None) -> list[tuple[str, str]]:
    """A threshold or an epsilon that is no number names a column of the decisions."""
    given = [("threshold", rule.threshold), ("epsilon", rule.epsilon)] if rule else []
    return [(name, text) for name, text in given if text and not _NUMBER.fullmatch(text)]


class Training:
    """A training file, read and checked, with the `model` of it and its `errors`.

    `X`, `y`, `weights` and `ids` follow `table`; a `saved` model has no `y` or `weights`, and no row in `X`.
    `label`, `id`, `weight`, `features` and `filled` are column names as
    the training file spells them. `errors` and `scopes` have one entry for each section of `spec`.
    """

    def __init__(self, options: TrainingOptions, spec: ErrorSpec, rule: RuleOptions | None = None) -> None:
        self.saved = saved = SavedModel(options) if is_saved_model(options.train) else None
        self.options = options = saved.options if saved else options
        self.columns, self.files, self.spec = options.columns, options.files, spec
        self.limit_column = next((text for _, text in _columns(rule)), None)
        if saved:
            saved.require_question(spec, rule)
        self.task = spec.task(options.model.task or (Task.regression if options.model.log_label else None), rule)
        if options.model.log_label and self.task is Task.classification:
            raise InputError("--task is classification, but --log-label is for amounts. Leave one of them out.")
        self._whole = table = self._columns_of_saved(saved) if saved else self._columns_of_file()
        reserved = [name for name in (self.label, self.id, self.weight) if name]
        self.scopes = [section.scope(table) for section in spec.sections]
        ordered = [each.column for scope in self.scopes for each in scope.conditions if each.is_ordering]
        if saved:  # its rows are settled, so a condition can leave none out
            for name in ordered:
                saved.rows_in_use.require_filled(name, "A saved model keeps its rows. Fit from the training file.")
        needed = [] if self.files.fills_cells else self.features
        self.filled = list(dict.fromkeys([*reserved, *needed, *([] if saved else ordered)]))
        drop, fillable = saved.kept.drops_rows if saved else self.files.drops_rows, set(needed) - set(ordered)
        missing = MissingValues(self.filled, drop=drop, id_column=self.id, fillable=fillable)
        self.table, self.left_out = missing.whole(table), missing.left_out
        self.ids = self.table.ids(self.id)
        if not saved:
            self.y, self.weights = self._labels(), self._weights()
        if spec.suspects is not None:
            from verifier.temporal.suspect_lists import suspect_rows

            suspect = suspect_rows(spec.suspects, table, self.label, self.id)[self.table.positions - 1]
            self.scopes = [replace(each, listed=suspect) if each.kind == "labels" else each for each in self.scopes]
        fills = self.files.fills_cells
        self.X = (
            saved.X
            if saved
            else training_frame(self.table, self.features, self.categorical, absorbed=self.absorbed, allow_empty=fills)
        )
        self.errors = [
            each.error_model(self.table, scope) for each, scope in zip(spec.sections, self.scopes, strict=True)
        ]

    def _columns_of_file(self) -> Table:
        columns = self.columns
        if columns.label is None:
            raise InputError("Name the training table's label with --label, or give a saved model, NAME.verifier.")
        expect = [
            columns.label,
            columns.id,
            columns.weight,
            self.options.model.absorb,
            *split_list(columns.features or ()),
        ]
        table = read_table(self.options.train, self.files.for_reading(), expect=expect)
        self.label = table.find(columns.label, "--label")
        # The decisions must have the id column. Training rows can do without, since they have row numbers.
        self.id = table.find(columns.id) if columns.id and table.has(columns.id) else None
        self.weight = None if columns.weight is None else table.find(columns.weight, "--weight")
        reserved = [name for name in (self.label, self.id, self.weight) if name]
        self.features = choose_features(table, reserved, columns.features or (), columns.drop or ())
        self.absorbed = self._absorbed_in(table)
        if self.absorbed is not None and self.absorbed not in self.features:
            self.features.append(self.absorbed)
        if self.label in self.features:
            raise InputError(f"--features includes the label {quote(self.label)}. Leave it out of the list.")
        self.categorical = column_list(table, columns.categorical or (), "--categorical")
        return table

    def _absorbed_in(self, table: Table) -> str | None:
        if (given := self.options.model.absorb) is None:
            return None
        if len(named := column_list(table, [given], "--absorb")) != 1:
            raise InputError(
                f"--absorb is {quote(given)}. Name one column: that with the most values. For further fixed effects, "
                "use --categorical."
            )
        roles = dict.fromkeys(column_list(table, self.columns.drop or (), "--drop"), "--drop")
        roles |= {name: flag for name, flag in ((self.label, "--label"), (self.weight, "--weight")) if name}
        if (name := named[0]) in roles:
            raise InputError(f"--absorb and {roles[name]} both name {quote(name)}. Leave it out of one of them.")
        return name

    def _columns_of_saved(self, saved: SavedModel) -> Table:
        kept = saved.kept
        self.label, self.id, self.weight = kept.label, kept.id, kept.weight
        self.features, self.categorical = list(saved.X.columns), list(kept.categorical)
        self.absorbed = saved.fitted.assumptions.absorbed
        return kept.table

    def _labels(self) -> NDArray[Any]:
        if self.task is Task.regression:
            amounts = self.table.numbers(self.label)
            if self.options.model.log_label and amounts.min() <= 0:
                place = int((amounts <= 0).argmax())
                problem = f"{quote(self.table.cell(place, self.label))} has no logarithm"
                raise self.table.error(place, self.label, f"{problem}. Give amounts above 0, or leave out --log-label.")
            return amounts
        if not self.spec.takes_delta_flag and self.label not in self.categorical:
            self._refuse_amounts_as_classes()
        labels = class_labels(self.table, self.label, declared=self.label in self.categorical)
        classes = to_classes(labels, positive=self.columns.positive, what=self.table.title(self.label))
        by_code = [fold(text) for text in self.table.column(self.label).value_labels.values()]
        places = [by_code.index(fold(name)) for name in classes.names if fold(name) in by_code]
        if self.columns.positive is None and len(classes.names) == 2 and places != sorted(places):
            raise InputError(
                f"{self.table.title(self.label)}: {quote(classes.names[0])} has the higher code, but "
                f"{quote(classes.names[1])} sorts later. Name the positive class with --positive."
            )
        sizes = np.bincount(classes.index, minlength=len(classes.names))
        if len(sizes) > 2 or not sizes.all():
            rarest = int(sizes.argmin())
            self.table.source.note(
                f"{self.table.title(self.label)} has {len(sizes):,} classes; the rarest, "
                f"{quote(classes.names[rarest])}, is in {count(int(sizes[rarest]), 'row')}."
            )
        return labels

    def _refuse_amounts_as_classes(self) -> None:
        """The reader's own refusal advises `--delta`, which is only for the flags' label errors."""
        table, label = self.table, self.label
        if len(table.distinct(label)[1]) > 2 and table.holds_numbers(label):
            values = set(table.numbers(label).tolist())
            kinds = {scope.kind for scope in self.scopes}
            may_be_classes = kinds == {"labels"} and all(value.is_integer() for value in values)
            if len(values) > (MAX_CLASSES if may_be_classes else 2):
                raise InputError(
                    f"{table.title(label)} has {len(values):,} different numbers. If they are amounts, "
                    f"{self.spec.amounts_remedy}. If they are classes, give a label with one class against the rest."
                )

    def _weights(self) -> NDArray[np.float64] | None:
        if not self.weight:
            return None
        weights = self.table.numbers(self.weight)
        if weights.min() < 0:
            place = int((weights < 0).argmax())
            cell = quote(self.table.cell(place, self.weight))
            raise self.table.error(place, self.weight, f"the weight {cell} is negative. Give 0 or more.")
        return weights

    @cached_property
    def model(self) -> Model:
        """The model that the options describe."""
        given: dict[str, Any] = {"task": self.task.value, "positive": self.columns.positive, "ids": self.ids}
        given["empty_cells"] = "fill" if self.files.fills_cells else "error"
        if self.saved:
            model = Model(replace(self.saved.fitted, ids=pd.Index(self.ids)))
        else:
            model = fit(
                self.X,
                self.y,
                sample_weight=self.weights,
                absorb=self.absorbed,
                **given,
                **self.options.model.for_fit(),
            )
        verified = self.options.errors.verified
        return with_verified_files(model, verified, self.table, self.id, self.left_out) if verified else model

    def to_save(self) -> Fitted:
        """The model, with the table that conditions need."""
        fitted, source = fitted_of(self.model), self._whole.source
        if self.saved:
            return fitted
        source.sha256 = source.digest()
        roles = self.label, self.id, self.weight, tuple(self.categorical)
        kept = KeptTable(self._whole, *roles, self.files.drops_rows, typed_options(self.options))
        return replace(fitted, kept=kept)

    def require(self, *uses: solvers.Use, method: MethodName = "exact") -> None:
        """The solver table's refusal, before any work is done. Many classes are often undeclared amounts."""
        fitted = fitted_of(self.model).fit
        try:
            (entry := solvers.entry_for(fitted, [each.kind for each in self.errors])).require(*uses)
        except InputError as refusal:
            if (classes := len(self.model.classes or ())) <= 2:
                raise
            found = f"{self.table.title(self.label)} has {classes:,} classes"
            raise InputError(f"{found}. {refusal} For amounts, {self.spec.amounts_remedy}.") from None
        solvers.with_method(entry, Method(method)).require(*uses)

    @contextmanager
    def naming_faulty_section(self) -> Iterator[None]:
        """The model checks the errors when it is asked. If it refuses those of a file, this finds which to name."""
        fitted = fitted_of(self.model)
        try:
            yield
        except InputError:
            for section, errors in zip(self.spec.sections, self.errors, strict=True):
                with within(section.title):
                    resolve(fitted, [errors])
            with within(str(self.spec.path or "")):
                resolve(fitted, self.errors)
            raise

    def read_decisions(self, path: Path, *, by: str | None = None, sheet: str | None = None) -> Decisions:
        """A decisions file. Columns that are not features, the id or `by` are ignored."""
        table = read_table(path, self.files.for_reading(sheet), expect=[*self.features, self.columns.id, by])
        return self.decisions_in(table, by=by)

    def read_validation(self, path: Path, sheet: str | None) -> tuple[Decisions, object]:
        table = read_table(path, self.files.for_reading(sheet), expect=[self.label, *self.features, self.columns.id])
        label = table.find(self.label, "validation rows need their labels")
        rows, classes = self.decisions_in(table, also_filled=[label]), fitted_of(self.model).classes
        if table.source.name == self.table.source.name:
            table.source.note(
                "The validation rows are the training rows, so small penalties look more accurate than they are."
            )
        if classes is None:
            return rows, rows.table.numbers(label)
        codes, values = rows.table.distinct(label)
        places = class_places(classes, values, lambda code: cell_name(rows.table, int((codes == code).argmax()), label))
        return rows, [classes.values[place] for place in places[codes].tolist()]

    def decisions_in(self, table: Table, *, by: str | None = None, also_filled: Sequence[str] = ()) -> Decisions:
        """A decisions table, or one chunk of it."""
        missing = self.missing_values(table, also_filled)
        complete = missing.whole(table)
        groups = None if by is None else self._groups(complete, complete.find(by, "--by"))
        X = matching_frame(complete, self.table, self.X, allow_empty=self.files.fills_cells)
        if self.files.fills_cells:
            count_blanks(complete, self.features)
        return Decisions(complete, X, complete.ids(self.columns.id), groups, missing.left_out, missing.left_out)

    def missing_values(self, table: Table, also_filled: Sequence[str] = ()) -> MissingValues:
        """Follows the columns that every decision must fill."""
        ids = [] if self.columns.id is None else [table.find(self.columns.id, "--id")]
        role = "a feature of the saved model" if self.saved else "a feature; leave it out with --drop"
        features = [table.find(name, role) for name in self.features]
        needed = [*also_filled, *([] if self.files.fills_cells else features), *ids]
        return MissingValues(needed, drop=self.files.drops_rows, id_column=self.columns.id, fillable=features)

    def _groups(self, table: Table, by: str) -> Groups:
        found = table.categories(by, allow_empty=True)
        trained = self.table.categories(by, allow_empty=True).names if self.table.has(by) else ()
        return Groups.of(by, found, also=trained if len(trained) <= _MOST_TRAINING_GROUPS else ())

    def provenance(self, decisions: Decisions | None = None, comparison: Comparison | None = None) -> Provenance:
        """What a reader of the results needs to know about the files."""
        return Provenance(
            train=self.table.source.name,
            label=self.label,
            features=tuple(self.features),
            levels={name: len(self.X[name].cat.categories) for name in self.X.select_dtypes("category").columns},
            weight=self.weight,
            scopes=self.scopes,
            has_training_ids=self.id is not None,
            training_rows=self.table.rows,
            comparison=comparison,
            left_out_training=self.left_out,
            left_out_cases=decisions.left_out if decisions else (),
            unanswered=decisions.unanswered if decisions else (),
        )

    def notes(self, found: Sequence[str], settings: dict[str, Any], decisions: Decisions | None = None) -> list[str]:
        """All to tell the user but the cautions. The model's own notes are about arrays; the files' cover them."""
        own = [note for note in other_notes(found, settings) if note not in self.model.notes]
        fill = fitted_of(self.model).assumptions.fill
        if decisions and fill and (filled := fill.in_words(decisions.table.source.filled)):
            own.append(f"{decisions.table.source.name}: filled {filled}.")
        return [*self.table.source.notes, *(decisions.table.source.notes if decisions else ()), *own]


def find_ids(ids: list[str], wanted: Sequence[str], owner: str) -> NDArray[np.intp]:
    """The sorted places of the ids that `--only` lists: as typed or, failing that, in any letter case."""
    exact = {text: place for place, text in enumerate(ids)}
    places = set()
    for name in (name for text in wanted for name in ([text] if text in exact else split_list([text]) or [text])):
        found = [exact[name]] if name in exact else [place for text, place in exact.items() if fold(text) == fold(name)]
        if not found:
            raise InputError(
                f"--only: {owner} has no {quote(name)}.{suggestion(name, ids[:SUGGESTED_IDS])} "
                f"Its ids run from {quote(ids[0])} to {quote(ids[-1])}."
            )
        places.update(found)
    return np.array(sorted(places), dtype=np.intp)
