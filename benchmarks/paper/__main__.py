"""Tables 1 to 3 and Figures 2 to 8 of "The Dataset Multiplicity Problem", beside the paper's numbers.

The exit status is 1 if, over all ten folds, Table 1's Income row is more than 0.5 points from the paper's.
"""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.paper import data, tables
from benchmarks.paper.figures import sheets
from benchmarks.paper.study import Study

TOLERANCE = 0.5


def main() -> int:
    options = _options()
    try:
        studies, states, amounts = _load(options.data, options.folktables, options.folds)
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        print(f"Error: {error}. See docs/proofs/reproduction.md for the files that are needed.", file=sys.stderr)
        return 2

    def show(name: str, heading: str, table: pd.DataFrame) -> None:
        table.to_csv(options.out / f"{name}.csv")
        print(heading, table.to_string(float_format="{:.1f}".format), "", sep="\n", flush=True)

    first = tables.table_1(studies)
    show("table1", "Table 1: % robust, by the % of labels that may be wrong", first)
    show("table2", "Table 2: % of incomes that move by at most $2,000", tables.table_2(amounts))
    show("table3", "Table 3: the five states", tables.table_3(states))
    points = []
    for sheet in sheets(studies, states):
        sheet.figure().savefig(options.out / f"figure{sheet.number}.png", dpi=110)
        points.append(sheet.points())
    pd.concat(points).to_csv(options.out / "figures.csv", index=False)
    show("statements", "What the text says of the figures (%, or points)", tables.statements(studies, states))
    for name, study in [*studies.items(), (amounts.data.name, amounts)]:
        source = f"a stand-in, {study.data.stand_in}" if study.data.stand_in else "the paper's data"
        print(f"{name}: {source}; penalty {study.ridge():,g}.")
    income = first.xs("Income")
    distance = float((income.loc["here"] - income.loc["paper"]).abs().to_numpy().max())
    print(f"Table 1, Income: at most {distance:.2f} points from the paper, over {options.folds} of {data.FOLDS} folds.")
    print(f"Wrote the tables and figures to {options.out}.")
    return int(options.folds == data.FOLDS and distance > TOLERANCE)


def _load(folder: Path | None, cache: Path | None, folds: int) -> tuple[dict[str, Study], dict[str, Study], Study]:
    """The data sets of Table 1, the five states, and the incomes in dollars."""
    if cache is not None:
        census = {state: data.census_from_folktables(cache, state) for state in data.STATES}
        amounts = data.income_in_dollars(census["Wisconsin"])
    else:
        assert folder is not None
        census = {state: data.census_from_folder(folder, state) for state in data.STATES}
        amounts = data.national_dollars(folder)
    states = {state: Study(data.income(table, state), folds) for state, table in census.items()}
    studies = {"Income": states["Wisconsin"]}
    if folder is not None:
        studies = {"LAR": Study(data.mortgages(folder), folds), **studies, "MNIST 1/7": Study(data.digits(folder), 1)}
    return studies, states, Study(amounts, folds)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="the folder of public data sets")
    parser.add_argument("--folktables", type=Path, metavar="DIR", help="download the census data to this folder")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", default=Path("benchmarks/results/paper"), help="where to write"
    )
    parser.add_argument("--folds", type=int, metavar="N", default=data.FOLDS, choices=range(1, data.FOLDS + 1))
    options = parser.parse_args()
    if options.data is None and options.folktables is None:
        parser.error("give --data DIR, --folktables DIR, or both")
    if options.folktables is not None and find_spec("folktables") is None:
        parser.error("--folktables needs the package: pip install folktables")
    return options


if __name__ == "__main__":
    sys.exit(main())
