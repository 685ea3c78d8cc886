"""Small panels, and a count over all pairs that follows the definitions word for word."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import pandas as pd
from hypothesis import strategies as st

from verifier.temporal.panel import Panel

# id: given/truth at the times 1, 2, 3. The label c is added at time 3, and "?" is an unknown truth.
WORKED = {1: "a/a a/b b/b", 2: "b/a - b/b", 3: "a/a a/c c/c", 4: "- b/b a/?", 5: "- - a/a"}
WORKED_SETS = {1: ["a", "b"], 3: ["a", "b", "c"]}


def records(histories):
    return [
        (person, time, cell[0], None if cell[2] == "?" else cell[2])
        for person, history in histories.items()
        for time, cell in enumerate(history.split(), 1)
        if cell != "-"
    ]


def frame_of(rows):
    return pd.DataFrame(rows, columns=["id", "time", "given", "truth"])


def panel_of(rows, **options):
    rows = records(rows) if isinstance(rows, dict) else rows
    return Panel(frame_of(rows), id="id", time="time", label="given", truth="truth", **options)


def with_accuracies(*accuracies, people=20):
    """A panel whose overall accuracy at the times 1, 2, ... is as given."""
    return panel_of(
        [
            (person, time, "a", "a" if person < Fraction(str(accuracy)) * people else "b")
            for time, accuracy in enumerate(accuracies, 1)
            for person in range(people)
        ]
    )


@st.composite
def random_records(draw, labels="abcd", unknown=True):
    """Unbalanced, with uneven gaps between times, in any order."""
    keys = draw(st.lists(st.tuples(st.integers(0, 8), st.sampled_from([1, 2, 5, 10, 11])), min_size=1, unique=True))
    truths = st.sampled_from([*labels, None] if unknown else labels)
    return [(*key, draw(st.sampled_from(labels)), draw(truths)) for key in keys]


def all_pairs(rows, max_lag=None):
    """How many pairs have each (given, truth) earlier and (given, truth) later."""
    times = sorted({row[1] for row in rows})
    return Counter(
        (*early[2:], *late[2:])
        for early, late in combinations(sorted(rows, key=lambda row: row[1]), 2)
        if early[0] == late[0] and (max_lag is None or times.index(late[1]) - times.index(early[1]) <= max_lag)
    )


def followed(rows):
    """The rows of the people with a known truth at the first and the last time."""
    times = [row[1] for row in rows]
    first, last = ({row[0] for row in rows if row[1] == end and row[3]} for end in (min(times), max(times)))
    return [row for row in rows if row[0] in first & last]


def accuracy(rows, time, label=None):
    own = [given == truth for _, at, given, truth in rows if at == time and truth and label in (None, truth)]
    return Fraction(sum(own), len(own)) if own else None
