"""Narrowing comes to an end, also where the scores can hardly move."""

import numpy as np
import pytest

from tests.logistic.regions import cover_of
from verifier import LabelErrors
from verifier.core.logistic.cells import SHORTEST
from verifier.core.logistic.region import Region
from verifier.search.logistic.passes import Passes
from verifier.search.logistic.prices import narrowed_by_energy, region_by_energy

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize(("extreme", "weight"), [([0], 1), ([], 10**8)], ids=["budget used up", "light flips"])
def test_intervals_at_their_shortest_are_not_narrowed_for_ever(monkeypatch, extreme, weight):
    rows = np.arange(20)
    errors, weights = LabelErrors(1, where=rows < 4), np.where(rows < 4, 1, weight)
    case = cover_of(rows[:, None], rows % 2, errors, extreme, sample_weight=weights).cases[-1]
    region, made, make = region_by_energy(case), [], Region.__init__

    def counted(self, *given):
        made.append(self)
        assert len(made) < 5
        make(self, *given)

    monkeypatch.setattr(Region, "__init__", counted)
    for narrowed in (narrowed_by_energy(region), Passes(lambda _: None).narrow(region)):
        assert narrowed.proved
        assert (narrowed.ends == SHORTEST).all()
