from collections import defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement, product

import pytest

from verifier import InputError
from verifier.temporal.confusion import Confusion

LABELS = ["male", "female"]
EARLIER, LATER = Confusion([[4, 2], [1, 3]], LABELS), Confusion([[2, 3], [3, 2]], LABELS)


def test_the_papers_example():
    change = EARLIER.compare(LATER)
    assert EARLIER.probability("female", "male") == Fraction("0.2")
    assert LATER.probability("female", "male") == Fraction("0.6")
    assert change.difference.tolist() == [[-2, 1], [2, -1]]
    assert change.error_change("female", "male") == change.change_rate("male") == Fraction("0.4")
    assert (change.change_rate(), change.change_rate("female")) == (Fraction("0.3"), Fraction("0.2"))
    assert change.bounds("female", "male") == (0, 1)


def test_drift_keeps_its_sign():
    improvement = LATER.compare(EARLIER)
    assert (improvement.drift(), improvement.change_rate()) == (Fraction("-0.3"), Fraction("0.3"))


def test_a_class_that_nobody_has_gives_no_rate():
    empty = Confusion([[0, 3], [0, 7]], LABELS)
    change = empty.compare(LATER)
    assert empty.accuracy("male") is change.change_rate("male") is change.bounds("female", "male") is None


def test_bounds_are_the_extremes_over_all_panels_of_four_people():
    seen = defaultdict(set)
    for people in combinations_with_replacement(product((0, 1), repeat=4), 4):
        matrices = tuple(
            tuple(tuple(sum(person[at : at + 2] == (i, j) for person in people) for j in (0, 1)) for i in (0, 1))
            for at in (0, 2)
        )
        if later_labels := [person[2] for person in people if person[1] == 0]:
            seen[matrices].add(Fraction(sum(later_labels), len(later_labels)))
    assert len(seen) == 30 * 35
    for (earlier, later), values in seen.items():
        assert Confusion(earlier, "01").compare(Confusion(later, "01")).bounds(1, 0) == (min(values), max(values))


@pytest.mark.parametrize("counts", [[[1, 2]], [[1, 2], [3]], [[1, -2], [3, 4]], [[0.5, 2], [3, 4]], [["a", 2], [3, 4]]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError, match="2 by 2 table of whole numbers"):
        Confusion(counts, LABELS)


def test_matrices_must_match():
    with pytest.raises(InputError, match="10 and 4 people"):
        EARLIER.compare(Confusion([[1, 1], [1, 1]], LABELS)).bounds("male", "male")
    with pytest.raises(InputError, match="same labels"):
        EARLIER.compare(Confusion([[4, 2], [1, 3]], LABELS[::-1]))
