"""`python -m benchmarks.studies --data DIR`: how many rows must go before a published coefficient changes sign.

Each study is one call of `coefficients` under `SpuriousRows`. Its witness is then refitted by NumPy's least squares,
which shares nothing with the engine. The exit status is 1 if an end of a bracket misses its target, or a refit keeps
the sign.
"""

import argparse
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

import verifier


@dataclass(frozen=True)
class Study:
    """Least squares of `label` on every other column of the file."""

    title: str
    file: str
    label: str
    coefficient: str
    reference: tuple[int | None, int]
    """The best published or independently computed bracket."""
    released_lower: int
    """What bisecting the budget proved in the first release."""
    categorical: tuple[str, ...] = ()
    country: str | None = None
    intercept: bool = True

    @property
    def budget(self) -> int:
        return 2 * self.reference[1] + 10

    def read(self, data: Path) -> pd.DataFrame:
        table = pd.read_csv(data / "studies" / f"{self.file}.csv.gz")
        if self.country is not None:
            table = table[table["country"] == self.country].drop(columns="country")
        return table.reset_index(drop=True)

    def refit(self, table: pd.DataFrame) -> float:
        features = table.drop(columns=self.label).astype(dict.fromkeys(self.categorical, str))
        design = pd.get_dummies(features, dtype=float).assign(**({"(intercept)": 1.0} if self.intercept else {}))
        return float(np.linalg.lstsq(design, table[self.label])[0][design.columns.get_loc(self.coefficient)])


_MICROCREDIT = {"Bosnia": 13, "Ethiopia": 1, "India": 6, "Mexico": 1, "Mongolia": 15, "Morocco": 11, "Philippines": 9}
STUDIES = [
    *(
        Study(f"Microcredit, {country}", "microcredit", "profit", "treat", (rows, rows), rows, country=country)
        for country, rows in _MICROCREDIT.items()
    ),
    Study("Minimum wage", "minimum_wage", "change", "new_jersey", (10, 10), 10),
    Study("Voting rights", "voting_rights", "rate", "treated", (13, 28), 14, ("state", "year")),
    Study("Cash transfers", "cash_transfers", "Cind", "treatment", (14, 21), 20, ("region_1", "hhhspouse")),
    Study("Nightlights", "nightlights", "lngdp14", "lndn13_fiw", (29, 110), 8, ("year", "countrycode")),
    Study("Boston housing", "boston", "medv", "zn", (None, 293), 46, intercept=False),
]


def measure(study: Study, data: Path) -> dict[str, object]:
    table, start = study.read(data), time.process_time()
    features, labels = table.drop(columns=study.label), table[study.label]
    model = verifier.fit(
        features, labels, task="regression", ridge=0, categorical=study.categorical, intercept=study.intercept
    )
    result = model.coefficients(verifier.SpuriousRows(study.budget), only=[study.coefficient])
    record, witness, seconds = result.to_frame().iloc[0], result.witness(0), time.process_time() - start
    lower, upper = record.fewest_errors_lower, None if witness is None else len(witness)
    after = np.nan if witness is None else study.refit(table.drop(index=witness["row"].tolist()))
    least, most = study.reference
    missed = {
        "lower end": lower < max(least or 1, study.released_lower),
        "upper end": upper is None or upper > most,
        "refit": not after * study.refit(table) <= 0,
    }
    return {
        "Study": study.title,
        "Rows": f"{len(table):,}",
        "Estimate": f"{record.score:.4g}",
        "Reference": _bracket(least, most),
        "Found": _bracket(lower, upper),
        "Refitted": f"{after:.2g}",
        "CPU seconds": f"{seconds:.1f}",
        "Missed": ", ".join(name for name, is_missed in missed.items() if is_missed),
    }


def _bracket(lower: int | None, upper: int | None) -> str:
    if lower is None or upper is None:
        return f"at most {upper}" if lower is None else f"at least {lower}"
    return str(lower) if lower == upper else f"{lower} to {upper}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds studies/")
    parser.add_argument("--only", default="", help="just the studies whose title has this text")
    options = parser.parse_args()
    chosen = [study for study in STUDIES if options.only.lower() in study.title.lower()]
    if not chosen:
        parser.error(f"no study's title has {options.only!r}")
    if not (options.data / "studies").is_dir():
        parser.error(f"{options.data} has no folder studies/")
    failed = False
    for place, study in enumerate(chosen):
        row = measure(study, options.data)
        for cells in [row, ["---"] * len(row)] * (place == 0) + [row.values()]:
            print("|", " | ".join(map(str, cells)), "|", flush=True)
        failed |= bool(row["Missed"])
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
