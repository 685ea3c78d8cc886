"""The paper's data sets, or what stands in for them, with their folds."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import KFold, train_test_split

from benchmarks.datasets import Floats

Places = NDArray[np.intp]

FOLDS = 10
# Each state's code, its penalty at the best accuracy, and its penalty for two points less.
STATES = {
    "Georgia": ("GA", 22, 8_000),
    "Louisiana": ("LA", 44, 6_000),
    "Maryland": ("MD", 1, 9_200),
    "Oregon": ("OR", 58, 5_200),
    "Wisconsin": ("WI", 4.4, 7_600),
}


@dataclass(frozen=True)
class Fold:
    train: Places
    validation: Places
    test: Places


@dataclass(frozen=True)
class Data:
    """`y` is 0 or 1, or an amount. `people` has a true or false for each row under Black, White, women and men."""

    name: str
    X: Floats
    y: Floats
    folds: list[Fold]
    people: pd.DataFrame | None = None
    stand_in: str | None = None
    """What the data is, if it is not the paper's."""
    ridges: tuple[float, float] | None = None
    """At the best accuracy and for two points less, where the recipe fixes them."""


def ten_folds(rows: int) -> list[Fold]:
    """80% for training, 10% for validation and 10% for testing."""
    splits = KFold(FOLDS, shuffle=True, random_state=42).split(np.arange(rows))
    return [_with_validation(rest, test) for rest, test in splits]


def _with_validation(rest: Places, test: Places) -> Fold:
    train, validation = train_test_split(rest, test_size=1 / 9, random_state=42)
    return Fold(train, validation, test)


def census_from_folder(folder: Path, state: str) -> pd.DataFrame:
    return pd.read_csv(folder / "income" / f"acs_income_2018_{STATES[state][0].lower()}.csv.gz")


def census_from_folktables(cache: Path, state: str) -> pd.DataFrame:
    """The same rows and columns, and also the income in dollars. Downloads what `cache` does not hold."""
    import folktables

    source = folktables.ACSDataSource("2018", "1-Year", "person", root_dir=str(cache))
    people = folktables.adult_filter(source.get_data(states=[STATES[state][0]], download=True))
    table: pd.DataFrame = people[[*folktables.ACSIncome.features, "PINCP"]].fillna(0).reset_index(drop=True)
    return table.assign(PINCP_gt_50k=table["PINCP"] > 50_000)


def income(census: pd.DataFrame, state: str) -> Data:
    people = _people(census["RAC1P"] == 2, census["RAC1P"] == 1, census["SEX"] == 2, census["SEX"] == 1)
    labels = census["PINCP_gt_50k"].to_numpy(dtype=float)
    return Data(state, _income_features(census), labels, ten_folds(len(census)), people, ridges=STATES[state][1:])


def income_in_dollars(census: pd.DataFrame) -> Data:
    return Data("Income-Reg", _income_features(census), census["PINCP"].to_numpy(dtype=float), ten_folds(len(census)))


def _income_features(census: pd.DataFrame) -> Floats:
    """Two flags, and the other columns binned and one-hot with no level dropped."""
    relationships = [(0, 1, 13), (2, 3, 4, 7, 14), (5, 6, 8, 9, 10), (11, 12, 15), (16,), (17,)]
    bins = {
        "age": np.digitize(census["AGEP"], [35, 55]),
        "work": np.digitize(census["COW"], [2, 3, 6]),
        "school": np.digitize(census["SCHL"], [15, 21]),
        "marriage": np.digitize(census["MAR"], [2, 5]),
        "occupation": (census["OCCP"] // 1000).replace(7, 6),
        "birthplace": np.digitize(census["POBP"].replace(301, 0), [57, 79, 170, 255, 400]),
        "relationship": census["RELP"].map({code: codes[0] for codes in relationships for code in codes}),
        "race": census["RAC1P"].replace([4, 5, 7], 3),
    }
    one_hot = pd.get_dummies(pd.DataFrame(bins), columns=list(bins))
    return np.column_stack([census["WKHP"] >= 40, census["SEX"] == 2, one_hot]).astype(float)


def national_dollars(folder: Path) -> Data:
    table = pd.read_csv(folder / "income" / "acs_2018_nist_national_pincp.csv.gz", na_values="N")
    table = table[(table["AGEP"] > 16) & (table["PINCP"] > 100) & table["INDP_CAT"].notna()]
    bins = {
        "age": np.digitize(table["AGEP"], [35, 55]),
        "school": np.digitize(table["EDU"], [4, 9]),
        "marriage": np.digitize(table["MSP"], [3, 6]),
        "industry": table["INDP_CAT"],
        "race": table["RAC1P"].replace([4, 5, 7], 3),
    }
    X = np.column_stack([table["SEX"] == 2, pd.get_dummies(pd.DataFrame(bins), columns=list(bins))]).astype(float)
    dollars = table["PINCP"].to_numpy(dtype=float)
    return Data("Income-Reg", X, dollars, ten_folds(len(X)), stand_in="NIST's national excerpt of the 2018 ACS")


def mortgages(folder: Path) -> Data:
    table = pd.read_csv(folder / "hmda" / "hmda_2017_balanced.csv.gz")
    race, sex = table["applicant_race_1"], table["applicant_sex"]
    amounts = np.log(table[["loan_amount_000s", "applicant_income_000s", "hud_median_family_income"]])
    flags = [table["owner_occupancy"] == 1, race == 3, sex == 2, table["co_applicant_sex"] == 5]
    X = np.column_stack([amounts, table[["minority_population", "tract_to_msamd_income"]], *flags])
    approved = np.where(table["action_taken"] != 3, 1.0, 0.0)
    people = _people(race == 3, race == 5, sex == 2, sex == 1)
    standardised = (X - X.mean(axis=0)) / X.std(axis=0)
    return Data("LAR", standardised, approved, ten_folds(len(X)), people, "a balanced sample of HMDA 2017")


def digits(folder: Path) -> Data:
    """The standard split, with a ninth of the training images kept for validation."""
    train, test = (pd.read_csv(folder / "mnist" / f"mnist17_{part}.csv.gz") for part in ("train", "test"))
    both = pd.concat([train, test])
    fold = _with_validation(np.arange(len(train)), np.arange(len(train), len(both)))
    pixels, sevens = both.loc[:, "p0":].to_numpy() / 255, np.where(both["digit"] == 7, 1.0, 0.0)
    return Data("MNIST 1/7", pixels, sevens, [fold], stand_in="raw pixels")


def _people(*masks: pd.Series[bool]) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(("Black", "White", "women", "men"), masks, strict=True)))
