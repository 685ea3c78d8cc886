"""Tables 1 to 3, and what the text says about the figures, each beside what is measured here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.paper import published
from benchmarks.paper.study import TARGETS, UNTARGETED, Study

Studies = Mapping[str, Study]


def table_1(studies: Studies) -> pd.DataFrame:
    rows: dict[tuple[str, str], object] = {}
    for name, study in studies.items():
        ours = study.rates().mean(axis=1).loc[list(published.TABLE_1_BUDGETS)]
        rows |= _beside(name, study, published.TABLE_1[name], ours)
    return _frame(rows, published.TABLE_1_BUDGETS, "data")


def table_2(study: Study) -> pd.DataFrame:
    rows: dict[tuple[str, str], object] = {}
    for delta, theirs in published.TABLE_2.items():
        ours = study.amount_rates(delta, published.TABLE_2_EPSILON, published.TABLE_2_BUDGETS).mean(axis=1)
        rows |= _beside(f"{delta:,}", study, theirs, ours)
    return _frame(rows, published.TABLE_2_BUDGETS, "delta")


def table_3(states: Studies) -> pd.DataFrame:
    rows: dict[tuple[str, str], tuple[float, ...]] = {}
    for name, study in states.items():
        assert study.data.people is not None
        shares = 100 * study.data.people[["White", "Black"]].mean()
        rows[name, "paper"] = published.TABLE_3[name]
        rows[name, "here"] = (max(len(fold.train) for fold in study.data.folds), *shares)
    frame = pd.DataFrame.from_dict(rows, orient="index", columns=["training rows", "% White", "% Black"])
    return frame.set_axis(pd.MultiIndex.from_tuples(list(rows), names=["state", "source"]))


def statements(studies: Studies, states: Studies) -> pd.DataFrame:
    """The paper prints no numbers for its figures beyond these remarks."""
    rows = [*_on_data_sets(studies), *_on_states(states)]
    return pd.DataFrame(rows, columns=["figure", "what", "paper", "here"]).set_index(["figure", "what"]).sort_index()


def _on_data_sets(studies: Studies) -> Iterator[tuple[int, str, str, str]]:
    def rate(name: str, budget: float, **which: Any) -> str:
        return f"{studies[name].rates(**which).loc[budget].mean():.1f}"

    for name, study in studies.items():
        best = 100 * study.validation["accuracy"].max()
        yield 2, f"{title(name, study)}: best accuracy", str(published.ACCURACY[name]), f"{best:.1f}"
    for target, theirs in ((UNTARGETED, "0"), ("Black", "over 95"), ("White", "over 60")):
        what = f"Income, 12%, {TARGETS.get(target, 'with')} {target}"
        yield 3, what, theirs, rate("Income", 12, target=target)
        yield 3, f"{what}, two points down", theirs, rate("Income", 12, target=target, loss=2)
    for name, boxed in (("Income", "over 60"), ("MNIST 1/7", "90")):
        if name in studies:
            shown = title(name, studies[name])
            yield 5, f"{shown}, 1%: box", boxed, rate(name, 1, loss=2, method="box")
            yield 5, f"{shown}, 2%: box", "0", rate(name, 2, loss=2, method="box")
            yield 5, f"{shown}, 2%: exact", "80", rate(name, 2, loss=2)
    if loans := studies.get("LAR"):
        shown = title("LAR", loans)
        gain = max((loans.rates(target=target) - loans.rates()).mean(axis=1).max() for target in TARGETS)
        yield 3, f"{shown}: most points gained by targeting", "up to 30", f"{gain:.1f}"
        for target in TARGETS:
            pair = ("White", "Black") if target in ("White", "Black") else ("men", "women")
            what = f"{shown}, 1%, {TARGETS[target]} {target}: {pair[0]} less {pair[1]}"
            yield 6, what, "above 0", _gap(loans, *pair, target=target)


def _on_states(states: Studies) -> Iterator[tuple[int, str, str, str]]:
    by_race = {"Georgia": "below 0", "Louisiana": "below 0", "Oregon": "far above 0"}
    for name, study in states.items():
        gains = [
            (study.rates(target="Black", group=group) - study.rates(group=group)).loc[1].mean()
            for group in ("White", "Black")
        ]
        what = f"{name}, 1%, promote Black: White people's gain less Black people's"
        yield 4, what, "above 0", f"{gains[0] - gains[1]:+.1f}"
        yield 7, f"{name}, 1%: men less women", "not " * (name == "Wisconsin") + "above 0", _gap(study, "men", "women")
        if name in by_race:
            yield 7, f"{name}, 1%: White less Black", by_race[name], _gap(study, "White", "Black")


def title(name: str, study: Study) -> str:
    return name + " (stand-in)" * bool(study.data.stand_in)


def _gap(study: Study, first: str, second: str, target: str = UNTARGETED) -> str:
    gaps = study.rates(group=first, target=target) - study.rates(group=second, target=target)
    return f"{gaps.loc[1].mean():+.1f}"


def _beside(name: str, study: Study, theirs: Sequence[float], ours: pd.Series[float]) -> dict[tuple[str, str], object]:
    return {(name, "paper"): theirs, (name, "stand-in" if study.data.stand_in else "here"): ours.to_numpy()}


def _frame(rows: Mapping[tuple[str, str], object], budgets: Sequence[float], key: str) -> pd.DataFrame:
    index = pd.MultiIndex.from_tuples(list(rows), names=[key, "source"])
    return pd.DataFrame(np.array(list(rows.values())), index, [f"{budget}%" for budget in budgets])
