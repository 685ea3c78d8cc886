"""`python -m benchmarks.beyond_labels --data DIR`: how tight and how fast the bounds for errors beyond labels are.

Tightness is the median, over 1,000 decisions, of the proved rise divided by the attained rise. Time is that of fitting
and certifying them, as a multiple of the plain NumPy baseline for label errors on the same data. Certificates are
written and checked for the first `--sample` decisions, to count the robust verdicts that the checker vouches for. The
exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

import verifier
from baselines import plain_numpy
from benchmarks import datasets
from benchmarks.speed.timing import least_seconds
from verifier import FeatureErrors, LabelErrors, MissingRows, SpuriousRows
from verifier.api.errors import Errors
from verifier.certificate.check import Certificate

DECISIONS = 1_000
MOST_TIME = 20
ALLOWANCE = 1.1
LOG_INCOME = 1
LEAST_VOUCHED = 0.9


@dataclass(frozen=True)
class Case:
    """`reference` is the ratio that bounds with one norm for all rows reach in unrounded floats."""

    title: str
    errors: Errors
    reference: float | None = None
    ridge: float = 1
    goal: float | None = None
    timed: bool = False

    @property
    def most(self) -> float | None:
        return self.goal or (self.reference and round(self.reference * ALLOWANCE, 3))


def hmda_cases() -> Iterator[Case]:
    for delta, budget, reference in ((0.01, "all", 1.05), (0.05, "all", 1.3), (0.2, "1600", 1.26), (0.2, "all", 3.25)):
        errors = FeatureErrors({LOG_INCOME: delta}, budget)
        yield Case(f"log income off by {delta} in {budget} rows", errors, reference, timed=True)
    for count, reference in ((16, 1.06), (40, 1.14), (160, 1.62)):
        yield Case(f"{count} rows removed", SpuriousRows(count), reference, timed=True)
    yield Case("20 rows added", MissingRows(20), timed=True)
    together: Errors = [LabelErrors(5), FeatureErrors({LOG_INCOME: 0.01}), SpuriousRows(5), MissingRows(5)]
    yield Case("5 labels, 5 removed, 5 added, and log income off by 0.01", together)


def wisconsin_cases() -> Iterator[Case]:
    for count, reference, goal in ((5, 1.14, None), (16, 1.51, None), (40, 6.2, 2.5)):
        yield Case(f"{count} rows removed", SpuriousRows(count), reference, goal=goal)
    for count, reference in ((5, 1.04), (20, 1.14), (100, 1.71)):
        yield Case(f"{count} rows added with race = Black", MissingRows(count, fixed={"race": "Black"}), reference, 4.4)


def certify(X: object, y: object, decisions: object, case: Case) -> verifier.Result:
    return verifier.fit(X, y, ridge=case.ridge).certify(decisions, case.errors)


def tightness(data: str, case: Case, result: verifier.Result) -> dict[str, object]:
    frame = result.to_frame()
    ratio = float(((frame["upper"] - frame["score"]) / (frame["attained_upper"] - frame["score"])).median())
    verdicts = {name: number for name, number in result.summary.items() if name != "decisions"}
    met = case.most is None or ratio <= case.most
    return {"data": data, "errors": case.title, "ratio": round(ratio, 3), "at most": case.most, **verdicts, "met": met}


def vouching(data: str, case: Case, result: verifier.Result) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as parent:
        folder, start = Path(parent) / "certificate", time.process_time()
        verifier.write_certificate(result, folder)
        written = time.process_time()
        lines = Certificate(folder).confirm()
        seconds = {"write, s": round(written - start, 1), "check, s": round(time.process_time() - written, 1)}
        text = (folder / "certificate.json").read_text(encoding="utf-8")
    top = json.loads(text)
    return {
        "data": data,
        "errors": case.title,
        "robust": result.summary["robust"],
        "vouched for": sum("': robust: " in line for line in lines),
        "fragile": result.summary["fragile"],
        "rounded refits": sum("near" in top["proofs"][place] for place in top["proof_of"]),
        "kB": len(text) // 1000,
        **seconds,
    }


def with_total(vouched: pd.DataFrame) -> pd.DataFrame:
    total = {"data": "both", "errors": "all of these", **{name: vouched[name].sum() for name in vouched.columns[2:]}}
    table = pd.concat([vouched, pd.DataFrame([total])], ignore_index=True)
    share = table["vouched for"] / table["robust"]
    return table.assign(share=share.round(3), met=share.iloc[-1] >= LEAST_VOUCHED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", choices=["ratios", "certificates", "times"])
    parser.add_argument("--sample", type=int, default=100, help="how many decisions get certificates")
    arguments = parser.parse_args()
    hmda, tables = datasets.hmda(arguments.data).first(DECISIONS), []
    on_hmda = partial(certify, hmda.X, hmda.y, hmda.decisions)

    def results(count: int) -> Iterator[tuple[str, Case, verifier.Result]]:
        train, test = (
            pd.read_csv(arguments.data / "income" / f"wisconsin_{part}.csv.gz") for part in ("train", "test")
        )
        X, y = train.drop(columns=["person", "over_50k"]), train["over_50k"]
        yield from (("HMDA", case, certify(hmda.X, hmda.y, hmda.decisions[:count], case)) for case in hmda_cases())
        yield from (("Wisconsin", case, certify(X, y, test[:count], case)) for case in wisconsin_cases())

    if arguments.only in (None, "ratios"):
        tables.append(pd.DataFrame(tightness(*each) for each in results(DECISIONS)))
    if arguments.only in (None, "certificates"):
        tables.append(with_total(pd.DataFrame(vouching(*each) for each in results(arguments.sample))))
    if arguments.only in (None, "times"):
        baseline = "NumPy baseline, 160 labels"
        seconds = least_seconds(
            {baseline: partial(plain_numpy.certify, hmda.X, hmda.y, hmda.decisions, budget=hmda.budget)}
            | {case.title: partial(on_hmda, case) for case in hmda_cases() if case.timed}
        )
        times = pd.DataFrame({"HMDA": list(seconds), "seconds": list(seconds.values())})
        times["times the baseline"] = times["seconds"] / seconds[baseline]
        tables.append(times.assign(met=times["times the baseline"] <= MOST_TIME).round(2))
    print("\n\n".join(table.to_string(index=False, na_rep="") for table in tables))
    return int(not all(table["met"].all() for table in tables))


if __name__ == "__main__":
    sys.exit(main())
