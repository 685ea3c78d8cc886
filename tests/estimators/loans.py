"""A small made-up table with the usual mess, and the usual pipeline for it."""

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def loans(rows=120, seed=0):
    """Features, text classes and amounts."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": random.lognormal(4, 0.5, rows).round(1),
            "debt": random.uniform(0, 60, rows).round(1),
            "branch": random.choice(["north", "south", "east", "west"], rows),
        },
        index=[f"L{seed}-{row}" for row in range(rows)],
    )
    amounts = (X["income"] - 1.5 * X["debt"] + 15 * (X["branch"] == "north") + random.normal(0, 20, rows)).round(1)
    X.loc[X.index[::11], "income"] = np.nan
    classes = pd.Series(np.where(amounts > 15, "approved", "denied"), index=X.index, name="outcome")
    return X, classes, amounts.rename("limit")


def pipeline(final, *, sparse=False, text=None, numbers=None):
    columns = ColumnTransformer(
        [
            ("num", numbers or make_pipeline(SimpleImputer(), StandardScaler()), ["income", "debt"]),
            ("cat", text or OneHotEncoder(handle_unknown="ignore"), ["branch"]),
        ],
        sparse_threshold=float(sparse),
    )
    return Pipeline([("prepare", columns), ("model", final)])


def relabelled(y, witness):
    changed = np.array(y, dtype=object)
    changed[witness["row"].to_numpy()] = witness["new"].to_numpy()
    return pd.Series(changed).infer_objects().to_numpy()
