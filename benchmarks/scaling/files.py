"""Made-up tables and errors files of any size."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Sizes:
    rows: int = 1_000
    columns: int = 3
    decisions: int = 20
    budget: int = 2
    classes: int = 2
    levels: int = 3
    """Of the one column of categories."""
    waves: int = 3

    @property
    def width(self) -> int:
        return self.columns + self.levels + 1


_ERRORS = {
    "features": "[[features]]\nbudget = {0}\ndelta.x0 = 0.5\n",
    "missing": "[[missing]]\nbudget = {0}\n",
    "spurious": "[[spurious]]\nbudget = {0}\n",
}
_ERRORS["mixed"] = "[[labels]]\nbudget = {0}\n" + "".join(_ERRORS.values())


def write_cases(folder: Path, sizes: Sizes) -> None:
    """train.csv and new.csv, with classes in `y` and an `amount`; and a TOML file for each kind of error."""
    random, count = np.random.default_rng(0), sizes.rows + sizes.decisions
    numbers = random.normal(size=(count, sizes.columns)).round(4)
    effects = random.normal(size=(sizes.columns, sizes.classes))
    scores = numbers @ (effects / np.linalg.norm(effects, axis=0)) + random.normal(size=(count, sizes.classes))
    classes, places = scores.argmax(axis=1), np.arange(count)
    classes[: sizes.classes] = np.arange(sizes.classes)
    table = pd.DataFrame(numbers).add_prefix("x")
    table = table.assign(region=[f"r{place % sizes.levels}" for place in places], sex=random.choice(["f", "m"], count))
    names = classes if sizes.classes == 2 else [f"c{number}" for number in classes]  # many numbers look like amounts
    table = table.assign(id=places, y=names, amount=(100 * np.exp(scores[:, 0] / 4)).round(2))
    table[: sizes.rows].to_csv(folder / "train.csv", index=False)
    table[sizes.rows :].to_csv(folder / "new.csv", index=False)
    for kind, text in _ERRORS.items():
        (folder / f"{kind}.toml").write_text(f"version = 1\n{text.format(sizes.budget)}")


def write_panel(folder: Path, sizes: Sizes) -> None:
    """panel.csv, of `rows` people. One in twenty draws a new label in each wave."""
    random = np.random.default_rng(0)
    labels = random.integers(sizes.classes, size=(sizes.waves, sizes.rows))
    for wave in range(1, sizes.waves):
        labels[wave] = np.where(random.random(sizes.rows) < 0.05, labels[wave], labels[wave - 1])
    waves, people = np.indices(labels.shape).reshape(2, -1)
    table = pd.DataFrame({"id": people, "year": 2000 + waves, "y": labels.ravel(), "region": people % sizes.levels})
    table.to_csv(folder / "panel.csv", index=False)
