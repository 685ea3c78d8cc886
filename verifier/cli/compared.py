"""From the options of `gap` and `contrast` to the two things that they compare."""

from collections.abc import Sequence

from verifier.cli.training import Training
from verifier.exceptions import InputError
from verifier.report.findings import Comparison
from verifier.tables.categories import value_key
from verifier.tables.conditions import parse_condition, rows_where
from verifier.tables.table import Table
from verifier.tables.text import count, listing, quote, suggestion


class GapGroups:
    """Two groups of a decisions table. Without `against`, the second is every row outside the first."""

    def __init__(self, table: Table, group: Sequence[str], against: Sequence[str] | None) -> None:
        first = [parse_condition(text, table) for text in group]
        if not against and len(first) > 1:
            raise InputError("With several --group conditions, say which cases to compare them with in --against.")
        if not against and rows_where(table, first).all():
            raise InputError(f"Every case of {table.source.name} meets {quote(first[0])}. Name a smaller group.")
        second = [parse_condition(text, table) for text in against] if against else [first[0].opposite()]
        self.conditions = first, second
        self.members = ours, theirs = rows_where(table, first), rows_where(table, second)
        self.comparison = Comparison(
            tuple(map(str, first)), tuple(map(str, second)), (int(ours.sum()), int(theirs.sum()))
        )
        if (ours == theirs).all():
            raise InputError("--group and --against select the same cases. Name two different groups.")
        if shared := int((ours & theirs).sum()):
            table.source.note(f"The two groups have {count(shared, 'case')} in common.")
        for side, members in zip(self.conditions, self.members, strict=True):
            for condition in side:
                if condition.operator == "!=" and (blank := int((members & table.missing(condition.column)).sum())):
                    table.source.note(f"{quote(condition)} includes {count(blank, 'case')} with no value there.")


def two_categories(training: Training, category: str, against: str) -> Comparison:
    """Two levels of one feature, as the model names them. `against` may leave the column out."""
    column, first = _level(training, category, "--category")
    other, second = _level(training, against if "=" in against else f"{column}={against}", "--against")
    if other != column or first == second:
        raise InputError(f"--against {quote(against)} must be another value of {quote(column)}.")
    return Comparison((f"{column}={first}",), (f"{column}={second}",))


def _level(training: Training, text: str, flag: str) -> tuple[str, str]:
    if "=" not in text or (named := parse_condition(text, training.table)).operator != "=":
        raise InputError(f"{flag} {quote(text)} is not a column and its value. Write it like sex=female.")
    column = named.column
    if column not in training.features:
        raise InputError(
            f"{flag}: {quote(column)} is not among the model's features, so it has no effect of its own. "
            "Add it to them, or compare the groups' scores with `verifier gap`."
        )
    if column == training.absorbed:
        raise InputError(f"{flag}: {quote(column)} is absorbed, so it has no coefficients. Use --categorical for it.")
    if training.X[column].dtype != "category":
        raise InputError(
            f"{flag}: {quote(column)} holds numbers. Make them categories with --categorical {quote(column)}, "
            "or see its effect with `verifier coefficients`."
        )
    levels = {value_key(level): level for level in training.X[column].cat.categories}
    if value_key(named.value) not in levels:
        raise InputError(
            f"{flag}: {training.table.title(column)} never has the value {quote(named.value)}."
            f"{suggestion(named.value, levels.values())} Its values are {listing(levels.values())}."
        )
    return column, levels[value_key(named.value)]
