"""Probabilities for each row from a model that saw neither that row nor any other of the same person."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from verifier.core.arithmetic.numbers import Floats
from verifier.exceptions import InputError
from verifier.tables.settings import whole_number
from verifier.temporal.rows import Codes

MODELS = ("logistic", "boosting")


def out_of_sample_probabilities(
    features: Floats,
    given: Codes,
    people: Codes | None = None,
    *,
    folds: int = 5,
    model: str = "logistic",
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Floats, tuple[str, ...]]:
    """One column a class, and notes. A class that a fold's training rows lack gets probability 0 in that fold."""
    folds, seed = whole_number(folds, "folds", 2, 100), whole_number(seed, "seed", 0, 2**32 - 1)
    make_model = _model_maker(model, seed)
    sizes = np.bincount(given)
    if len(sizes) < 2:
        raise InputError("Every row has the same label, so there is no other label to suspect.")
    if not features.shape[1]:
        raise InputError("There are no feature columns. Add some, or give predicted probabilities (--probabilities).")
    fold_of = assign_folds(given, people, folds, seed)
    probabilities = np.zeros((len(given), len(sizes)))
    notes = set()
    for fold in range(folds):
        held_out = fold_of == fold
        seen = np.unique(given[~held_out])
        if len(seen) < len(sizes):
            notes.add(
                "A label is too rare to be in every fold's training rows. Its rows will look suspect, or be missed."
            )
        if len(seen) == 1:
            probabilities[held_out, seen[0]] = 1
        else:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                fitted = make_model().fit(features[~held_out], given[~held_out])
            if any(warning.category.__name__ == "ConvergenceWarning" for warning in caught):
                notes.add("The model had not fully converged, so its probabilities are rougher than they could be.")
            probabilities[np.ix_(held_out, seen)] = fitted.predict_proba(features[held_out])
        if progress is not None:
            progress(fold + 1, folds)
    return probabilities, tuple(sorted(notes))


def assign_folds(given: Codes, people: Codes | None, folds: int, seed: int) -> Codes:
    """Deals people into folds in turn, shuffled within their rarest label, so that each label is spread evenly.

    scikit-learn's StratifiedGroupKFold does this job with a Python loop over people and folds, which is far slower.
    """
    people = np.arange(len(given)) if people is None else people
    size = int(people.max()) + 1
    if size < folds:
        raise InputError(f"{size:,} people or rows cannot fill {folds:,} folds. Give more rows, or fewer --folds.")
    rarity = np.argsort(np.argsort(np.bincount(given), kind="stable"))
    stratum = np.full(size, len(rarity))
    np.minimum.at(stratum, people, rarity[given])
    fold_of = np.empty(size, dtype=np.intp)
    fold_of[np.lexsort((np.random.default_rng(seed).permutation(size), stratum))] = np.arange(size) % folds
    return fold_of[people]


def _model_maker(model: str, seed: int) -> Callable[[], Any]:
    try:
        from sklearn.ensemble import HistGradientBoostingClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
    except ImportError:
        raise InputError(
            "Making probabilities needs scikit-learn. Run: pip install 'multiplicity-verifier[sklearn]', "
            "or give your own with --probabilities."
        ) from None
    if model == "logistic":
        return lambda: make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    if model == "boosting":
        # Early stopping would split off a stratified sample, which fails when a label has one row.
        return lambda: HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
    raise InputError(f"The model is {model!r}. Choose from {', '.join(MODELS)}.")
