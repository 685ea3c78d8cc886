"""`--errors FILE.toml`, or the flags that are short for it. docs/how-to/beyond-labels.md has the format."""

import tomllib
from pathlib import Path
from typing import Any

from verifier.cli.error_spec import ErrorSpec, Section, within
from verifier.cli.options import BudgetOptions, ErrorOptions, TrainingOptions
from verifier.exceptions import InputError
from verifier.tables.text import listing, quote, suggestion

VERSION = 1
MOST_BYTES = 1 << 20

_KEYS = {
    "labels": ("budget", "where", "direction", "delta", "delta_by", "budget_by", "group_budgets", "suspects"),
    "features": ("budget", "where", "delta", "delta_by"),
    "missing": ("budget", "fixed", "domain", "label", "weight"),
    "spurious": ("budget", "where"),
}
_TEXTS = ("direction", "delta_by", "budget_by", "suspects")
_TABLES = {"group_budgets": '{ north = "1%" }', "fixed": '{ race = "Black" }', "domain": "{ age = [18, 90] }"}


def stated_errors(budget: BudgetOptions, training: TrainingOptions) -> ErrorSpec:
    """With no budget at all, they are label errors at a budget of 0."""
    flags = training.errors
    if budget.errors_file is not None:
        return read_errors_file(budget.errors_file, flags)
    if not (of_rows := budget.of_rows):
        return ErrorSpec.of_flags("0" if budget.budget is None else budget.budget, flags)
    where = flags.where if "spurious" in of_rows else None
    if unused := _first_unused(flags, ErrorOptions(where=where, verified=flags.verified)):
        remedy = "To say what the missing rows are like" if unused == "--where" else "To allow wrong labels too"
        raise InputError(f"{unused} does not go with --{next(iter(of_rows))}-rows. {remedy}, give --errors a file.")
    if "missing" in of_rows and training.columns.weight is not None:
        raise InputError("With --weight, missing rows need a weight too. Give it under [[missing]], with --errors.")
    wheres = {"spurious": where or (), "missing": ()}
    return ErrorSpec([Section(kind, budget=most, where=wheres[kind]) for kind, most in of_rows.items()])


def _first_unused(flags: ErrorOptions, used: ErrorOptions) -> str | None:
    names = (name for name, value in vars(flags).items() if (value or None) != (getattr(used, name) or None))
    return next((f"--{name.replace('_', '-')}" for name in names), None)


def read_errors_file(path: Path, flags: ErrorOptions) -> ErrorSpec:
    """Refuses any of the `flags` that the file stands in for."""
    if unused := _first_unused(flags, ErrorOptions(verified=flags.verified)):
        raise InputError(f"{unused} does not go with --errors. Put it in {path}.")
    document = _load(path)
    version = document.pop("version", None)
    if type(version) is not int or version != VERSION:
        found = "has no version" if version is None else f"has version {version!r}, which this release cannot read"
        raise InputError(f"{path} {found}. Its first line should be: version = {VERSION}")
    sections = []
    for kind, given in document.items():
        tables = given if isinstance(given, list) else [given]
        if kind not in _KEYS or not all(isinstance(entries, dict) for entries in tables):
            raise InputError(
                f"{path}: {quote(kind)} is not a section of errors.{suggestion(kind, set(_KEYS) - {kind})} "
                "Start each with [[labels]], [[features]], [[missing]] or [[spurious]]."
            )
        for number, entries in enumerate(tables, 1):
            title = f"{path}, [[{kind}]]" + (f" number {number}" if len(tables) > 1 else "")
            with within(title):
                sections.append(_section(kind, title, entries))
    if not sections:
        raise InputError(f"{path} names no errors. Add a section, such as [[spurious]] with budget = 5.")
    return ErrorSpec(sections, path)


def _section(kind: str, title: str, entries: dict[str, Any]) -> Section:
    keys = _KEYS[kind]
    for key, value in entries.items():
        if key not in keys:
            raise InputError(f"There is no key {quote(key)}.{suggestion(key, keys)} The keys are {listing(keys)}.")
        if key in _TEXTS and not isinstance(value, str):
            raise InputError(f"{key} is {quote(value)}. Give text in quotes.")
        if key in _TABLES and not isinstance(value, dict):
            raise InputError(f"{key} is {quote(value)}. Write it like {key} = {_TABLES[key]}.")
    if "budget" not in entries and kind != "features":
        raise InputError('It has no budget. Add a line such as budget = 25 or budget = "1%".')
    budget, where = str(entries.pop("budget", "all")), entries.pop("where", [])
    conditions = where if isinstance(where, list) else [where]
    if not all(isinstance(condition, str) for condition in conditions):
        raise InputError(f'where is {quote(where)}. Write it like where = ["race=Black", "age>=40"].')
    if kind == "missing":
        return Section(kind, title, budget, missing_rows=entries)
    return Section(kind, title, budget, conditions, **entries)


def _load(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path after --errors.") from None
    if len(content) > MOST_BYTES:
        raise InputError(f"{path} is larger than 1 MB, the limit for --errors. Name the TOML file, not the data.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f'{path} is not valid TOML: {error}. Text goes in straight quotes, as in budget = "1%", and so does a '
            "column name with spaces."
        ) from None
