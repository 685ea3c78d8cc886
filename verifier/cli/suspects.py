"""`verifier suspects`: the rows that confident learning finds probably mislabelled."""

import csv
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from verifier.cli.console import show_notes, working
from verifier.cli.options import COLUMNS, OUTPUT, FileOptions, Format, OutputOptions, option
from verifier.exceptions import InputError
from verifier.tables.text import count, quote

if TYPE_CHECKING:
    from verifier.tables.table import Table
    from verifier.temporal.suspects import Ids, Suspects

LEARNING = "Making probabilities, if none are given"


@dataclass(frozen=True, kw_only=True)
class LearningOptions:
    features: Annotated[
        list[str] | None, option("--features", "A,B", LEARNING, "The model's columns. By default, all the others.")
    ] = None
    drop: Annotated[list[str] | None, option("--drop", "A,B", LEARNING, "Columns to leave out of the model.")] = None
    categorical: Annotated[
        list[str] | None, option("--categorical", "A,B", LEARNING, "Columns whose numbers are codes for categories.")
    ] = None
    person: Annotated[
        str | None, option("--person", "COL", LEARNING, "Rows of one person share a fold. By default, those of one id.")
    ] = None
    model: Annotated[str, option("--model", "logistic|boosting", LEARNING, "The scikit-learn classifier.")] = "logistic"
    folds: Annotated[int, option("--folds", "N", LEARNING, "The number of cross-validation folds.")] = 5
    seed: Annotated[int, option("--seed", "N", LEARNING, "The seed that deals rows into folds.")] = 0


def suspects(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The labelled table: CSV, Excel, Parquet, Stata.")],
    label: Annotated[str, option("--label", "COL", COLUMNS, "The labels to check.")],
    learning: LearningOptions,
    files: FileOptions,
    out: OutputOptions,
    probabilities: Annotated[
        str | None,
        option("--probabilities", "PREFIX", COLUMNS, "Out-of-sample probabilities, in columns PREFIX + label."),
    ] = None,
    id: Annotated[
        str | None, option("--id", "COL", COLUMNS, "Ids, which repeat in a panel. Without it, rows count from 1.")
    ] = None,
    top: Annotated[int, option("--top", "N", OUTPUT, "How many suspects to list in a table.")] = 20,
    without_suspects: Annotated[
        Path | None, option("--without-suspects", "FILE.csv", OUTPUT, "Also write the table without its suspects.")
    ] = None,
) -> None:
    """Find the rows that are probably mislabelled, by confident learning.

    Uses your model's out-of-sample probabilities, or makes some from the other columns by cross-validation.

    \b
      verifier suspects train.csv --label approved --id applicant --output suspects.json
    """
    from verifier.report.data_formats import write_frames_csv, write_json
    from verifier.report.layout import Page
    from verifier.report.suspects_text import write_suspects_text
    from verifier.tables.reading import read_table
    from verifier.temporal.suspect_lists import order_fingerprint

    if probabilities is not None and learning != LearningOptions():
        raise InputError("--probabilities needs no model. Leave it out, or leave out --features, --folds and the like.")
    chosen = out.chosen_format
    with out.open([file], {"--without-suspects": (without_suspects, ".csv")}) as stream:
        with working("Looking for suspects") as progress:
            whole = read_table(file, files.for_reading(), expect=[label, id, learning.person])
            label, id = whole.find(label, "--label"), None if id is None else whole.find(id, "--id")
            if probabilities is None:
                table, found = _from_features(whole, label, id, learning, files, progress)
            else:
                table, found = _from_probabilities(whole, label, id, probabilities, files)
            # Rows are counted in the whole file, whatever --empty-cells left out.
            ranked = found.to_frame()
            ranked = ranked.assign(row=table.positions[ranked["row"]] - 1, file_row=table.rows[ranked["row"]])
            if without_suspects is not None:
                _write_without(whole, ranked["file_row"].tolist(), without_suspects)
        notes = list(dict.fromkeys([*whole.source.notes, *found.notes]))
        show_notes(notes)
        if chosen is Format.json:
            about_file = {
                "id_column": id if id is not None and len(table.distinct(id)[1]) == len(table) else None,
                "labels_sha256": order_fingerprint(whole, label),
                "suspects": ranked.to_dict("records"),
                "notes": notes,
            }
            document = found.to_dict() | about_file
            document["no_budget_reason"] = document.pop("no_budget_reason")  # fields keep their places
            write_json(stream, document.items())
        elif chosen is Format.csv:
            write_frames_csv(stream, [ranked])
        else:
            write_suspects_text(Page(stream), found, ranked, label, top)


def _from_probabilities(
    table: "Table", label: str, id: str | None, prefix: str, files: FileOptions
) -> tuple["Table", "Suspects"]:
    from verifier.tables.features import complete_rows
    from verifier.temporal.columns import probability_columns
    from verifier.temporal.sources import FileSource
    from verifier.temporal.suspects import match_suspects

    columns = probability_columns([name for name in table.names if name not in (label, id)], prefix, table.source.name)
    table = complete_rows(table, filter(None, [label, id, *columns.values()]), drop=files.drops_rows)
    labels = table.distinct(label)
    return table, match_suspects(FileSource(table), labels, list(columns), list(columns.values()), _ids(table, id))


def _from_features(
    table: "Table",
    label: str,
    id: str | None,
    learning: LearningOptions,
    files: FileOptions,
    progress: Callable[[int, int], None],
) -> tuple["Table", "Suspects"]:
    from verifier.tables.encoding import Encoding
    from verifier.tables.features import choose_features, column_list, complete_rows, training_frame
    from verifier.temporal.columns import read_people, share_names
    from verifier.temporal.out_of_sample import out_of_sample_probabilities
    from verifier.temporal.sources import FileSource
    from verifier.temporal.suspects import Suspects

    person = id if learning.person is None else table.find(learning.person, "--person")
    reserved = [name for name in (label, id, person) if name is not None]
    features = choose_features(table, reserved, learning.features or [], learning.drop or [])
    if label in features:
        raise InputError(f"--features includes the label {quote(label)}, so no label would look wrong. Leave it out.")
    table = complete_rows(table, [*reserved, *features], drop=files.drops_rows)
    frame = training_frame(table, features, column_list(table, learning.categorical or [], "--categorical"))
    encoding, encoded = Encoding.learn(frame, what=table.source.name)
    coded = share_names([table.distinct(label)], table.title(label))
    people, _, notes = (None, None, ()) if person is None else read_people(FileSource(table), person)
    if people is not None and people.max() + 1 < len(table):
        notes += (f"Rows with the same {quote(person)} were kept in one fold.",)
    (given,) = coded.columns
    matrix, model_notes = out_of_sample_probabilities(
        encoded.numbers.values,
        given,
        people,
        folds=learning.folds,
        model=learning.model,
        seed=learning.seed,
        progress=progress,
    )
    notes = (*coded.notes, *encoding.notes, *notes, *model_notes)
    return table, Suspects(coded.names, given, matrix, _ids(table, id), notes)


def _ids(table: "Table", id: str | None) -> "Ids":
    return table.positions if id is None else table.text(id)


def _write_without(table: "Table", rows: list[int], path: Path) -> None:
    """Every other row is kept as typed, even one that was left out of the search."""
    import numpy as np

    from verifier.tables.output import spreadsheet_safe, whole_file
    from verifier.tables.spelling import undecorate

    guarded = 0

    def cells(record: tuple[str, ...]) -> Iterator[str]:
        nonlocal guarded
        for cell in record:
            safe = spreadsheet_safe(cell)
            # A signed number such as -1,5 or -$20 is no formula, and must still be read as a number.
            is_text = safe != cell and not undecorate(cell)[0]
            guarded += is_text
            yield safe if is_text else cell

    kept = table.take(~np.isin(table.rows, rows))
    with whole_file(path) as stream:
        csv.writer(stream, lineterminator="\n").writerows(map(cells, kept.records()))
    table.source.note(f"Wrote {count(len(kept), 'row')} to {path}.")
    if guarded:
        table.source.note(
            f"{path}: {count(guarded, 'cell')} that a spreadsheet would run now begin with an apostrophe."
        )
