"""`python -m benchmarks.joint --data DIR`: how close `together` and `parity` come, and their cost against `certify`.

The targets come from trials in plain floats of a simpler search, and of a linear and a quadratic bound. Each cost is
processor time over that of `certify` on the same decisions, in the same run. It exits with 1 if a target is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

import verifier
from benchmarks import datasets
from verifier.numba_cache import load_all

Found = TypeVar("Found")
Row = dict[str, Any]

MOST_COST = 200
# For each budget: the least attained count, and the highest upper bound.
COUNTS = {"HMDA": {16: (54, 131), 160: (325, 919)}, "Wisconsin": {26: (87, 240), 261: (339, 1114)}}
# For each budget, the ratios that must be attained, to three decimals.
TEXAS_ATTAINED = {9: (0.859, 0.887), 45: (0.844, 0.955), 90: (0.792, 0.996)}
TEXAS_PROVED_AT_9 = 0.82, 0.92


def timed(work: Callable[[], Found]) -> tuple[Found, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def with_cost(question: Callable[[], Found], certify: Callable[[], object]) -> tuple[Found, int]:
    usual = min(timed(certify)[1] for _ in range(2))
    found, seconds = timed(question)
    return found, round(seconds / usual)


def counts(folder: Path, family: Any) -> Iterator[Row]:
    for data in (datasets.hmda(folder), datasets.wisconsin(folder)):
        model = verifier.fit(data.X, data.y, model=family)
        for budget, (least, most) in COUNTS[data.name].items():
            asked = data.decisions, verifier.LabelErrors(budget)
            found, cost = with_cost(partial(model.together, *asked), partial(model.certify, *asked))
            met = cost <= MOST_COST and (family != "ridge" or (found.attained >= least and found.upper <= most))
            figures = {name: found.summary[name] for name in ("fragile", "attained", "upper")}
            looseness = round(found.upper / found.attained, 2)
            yield {
                "data": data.name,
                "budget": budget,
                **figures,
                "upper / attained": looseness,
                "cost": cost,
                "met": met,
            }


def ratio_row(name: str, found: verifier.Parity, cost: int, *, met: bool = True) -> Row:
    ends = {
        end: round(getattr(found, end), 3) for end in ("ratio", "lower", "attained_lower", "attained_upper", "upper")
    }
    bracket = f"{found.fewest_errors_lower} to {found.fewest_errors_upper or '-'}"
    verdict = {"verdict": found.verdict, "fewest": bracket, "cost": cost, "met": met and cost <= MOST_COST}
    return {"data": name, "budget": found.settings["budget"], **ends, **verdict}


def texas(folder: Path, family: Any) -> Iterator[Row]:
    """Black against White applicants, with standardised numbers, without `race`, and at a cut-off of 70%."""
    train, new = (pd.read_csv(folder / "hmda" / f"texas_{part}.csv.gz") for part in ("train", "new"))
    features = train.columns.drop(["application", "race", "approved"])
    model, X = verifier.fit(train[features], train["approved"], model=family, standardize=True), new[features]
    black = train["race"] == "Black"
    targeted = verifier.LabelErrors(
        int((black & (train["approved"] == 0)).sum()) // 50, where=black, direction="promote"
    )
    for errors in [*map(verifier.LabelErrors, TEXAS_ATTAINED), targeted]:
        question = partial(model.parity, X, new["race"] == "Black", new["race"] == "White", errors, cutoff=0.7)
        found, cost = with_cost(question, partial(model.certify, X, errors, cutoff=0.7))
        met, budget = True, int(errors.budget)
        if errors is not targeted and family == "ridge":
            low, high = TEXAS_ATTAINED[budget]
            met = round(found.attained_lower, 3) <= low and round(found.attained_upper, 3) >= high
            met &= budget != 9 or TEXAS_PROVED_AT_9[0] <= found.lower <= found.upper <= TEXAS_PROVED_AT_9[1]
            met &= budget != 90 or found.verdict == "fragile"
        yield ratio_row("Texas" + ", Black denials" * (errors is targeted), found, cost, met=met)


def wisconsin(folder: Path, family: Any) -> Iterator[Row]:
    """Women against men. The limit is one that the larger budget crosses, so that the whole bracket is searched."""
    data = datasets.wisconsin(folder)
    women = pd.read_csv(folder / "income" / "wisconsin_test.csv.gz")["female"].to_numpy() == 1
    model = verifier.fit(data.X, data.y, model=family)
    for errors in map(verifier.LabelErrors, COUNTS[data.name]):
        question = partial(model.parity, data.decisions, women, ~women, errors, ratio=0.5)
        yield ratio_row(data.name, *with_cost(question, partial(model.certify, data.decisions, errors)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", choices=["ridge", "logistic"], default="ridge", help="only ridge has targets")
    arguments = parser.parse_args()
    warm = datasets.dense(2000, 3, 200)
    verifier.fit(warm.X, warm.y).together(warm.decisions, verifier.LabelErrors(20))
    load_all()
    asked = arguments.data, arguments.model
    tables = pd.DataFrame(counts(*asked)), pd.DataFrame([*texas(*asked), *wisconsin(*asked)])
    print(*(table.to_string(index=False) for table in tables), sep="\n\n")
    sys.exit(0 if all(table["met"].all() for table in tables) else 1)


if __name__ == "__main__":
    main()
