"""The reproduction of the first paper. Only Table 1's Income row is quick enough to run whole."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.paper import data, figures, published, tables
from benchmarks.paper.study import Study


@pytest.fixture(scope="module")
def wisconsin(real_data):
    return data.income(data.census_from_folder(real_data, "Wisconsin"), "Wisconsin")


def test_the_recipe_gives_the_known_design_and_first_fold(wisconsin, real_data):
    design = np.column_stack([np.ones(len(wisconsin.X)), wisconsin.X])
    assert (design.shape[1], np.linalg.matrix_rank(design.T @ design)) == (43, 35)
    train = pd.read_csv(real_data / "income" / "wisconsin_train.csv.gz")
    assert wisconsin.y[wisconsin.folds[0].train].tolist() == train["over_50k"].tolist()


def test_table_1_income_is_within_half_a_point(wisconsin):
    ours = tables.table_1({"Income": Study(replace(wisconsin, people=None), 10)}).loc["Income", "here"]
    assert ours.tolist() == pytest.approx(published.TABLE_1["Income"], abs=0.5)


def test_targeted_rates_by_group_match_sorting_in_numpy(wisconsin):
    fold, people = wisconsin.folds[0], wisconsin.people
    fold = replace(fold, test=fold.test[:150])
    design = np.column_stack([np.ones(len(wisconsin.X)), wisconsin.X])
    X, y = design[fold.train], 2 * wisconsin.y[fold.train] - 1
    z = design[fold.test] @ np.linalg.solve(X.T @ X + 4.4 * np.diag(np.arange(43) > 0), X.T)
    scores, study = z @ y, Study(replace(wisconsin, folds=[fold]), 1)
    for target, label in (("White", 1), ("women", -1)):
        free = people[target].to_numpy()[fold.train] & (y == label)
        gains = np.maximum(2 * label * np.sign(scores)[:, None] * z[:, free], 0)
        robust = np.sort(gains)[:, -(len(y) // 50) :].sum(axis=1) < np.abs(scores)
        for group in ("women", "men"):
            expected = 100 * robust[people[group].to_numpy()[fold.test]].mean()
            assert study.rates(target=target, group=group).loc[2].item() == pytest.approx(expected)


def test_a_figure_shows_the_mean_over_the_folds():
    rates = pd.DataFrame([[100, 100, 100], [30, 40, 80]], index=[0, 1])
    sheet = figures.Sheet(7, "groups", [[figures.Panel("Oregon", {"women": rates}, 1)]])
    assert sheet.figure().axes[0].lines[0].get_ydata().tolist() == sheet.points()["mean"].tolist() == [100, 50]
