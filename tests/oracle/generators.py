"""Small jobs on which a wrong comparison or a missing error term shows.

Values are few and scaled by powers of ten as decimals, so that exact ties and exact collinearity survive scaling,
while the floats that the engine receives are neither tied nor collinear.
"""

import math
from dataclasses import replace
from fractions import Fraction

from hypothesis import strategies as st

from baselines.instances import Instance
from baselines.linear import exact

TWO_CLASSES, AMOUNTS, SEVERAL_CLASSES = KINDS = ("two classes", "amounts", "several classes")

_FAMILIES = [
    st.sampled_from([0.0, 1.0]),
    st.sampled_from([0.0, 1.0, -1.0, 2.0, -2.0, 3.0]),
    st.sampled_from([0.1, 0.2, 0.3, -0.7, 1.1, 4.4]),
    st.integers(-999, 999).map(lambda n: n / 100),
    st.integers(-(10**6), 10**6).map(lambda n: n / 77_777),  # all 17 digits
]
_ORDINARY_EXPONENTS = [0, 0, 0, 0, 1, -2, 5]
_EXTREME_EXPONENTS = [0, 0, 8, -8, 15, 30, -30, 150, -150, 160, -160, 300, -300, -310, -322]


def scaled(value, exponent):
    return float(exact(value) * Fraction(10) ** exponent)


def _list(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


def _rarely(one_in):
    return st.sampled_from([False] * (one_in - 1) + [True])


@st.composite
def _column(draw, earlier, size, extreme):
    """One feature, for training rows and decisions together."""
    shapes = ["fresh"] * 4 + ["constant"] + (["offset", "mixed scales", "any floats"] if extreme else [])
    if earlier:
        shapes += ["copy", "complement", "decimal sum"] + (["float sum", "nudged", "blurred"] if extreme else [])
    shape = draw(st.sampled_from(shapes))
    family = draw(st.sampled_from(_FAMILIES))
    if shape == "fresh":
        return draw(_list(family, size))
    if shape == "constant":
        return [draw(family)] * size
    if shape == "offset":
        offset = draw(st.sampled_from([2000, 10**6, 10**9, 10**13]))
        return [float(exact(value) + offset) for value in draw(_list(family, size))]
    if shape == "mixed scales":
        return draw(_list(st.builds(scaled, family, st.sampled_from([0, 0, 8, -8, 17, -17, -200])), size))
    if shape == "any floats":
        return draw(_list(st.floats(-1e6, 1e6), size))
    first, second = draw(st.sampled_from(earlier)), draw(st.sampled_from(earlier))
    if shape == "complement":
        return [float(1 - exact(value)) for value in first]
    if shape == "decimal sum":
        return [float(exact(a) + exact(b)) for a, b in zip(first, second, strict=True)]
    if shape == "float sum":
        return [a + b for a, b in zip(first, second, strict=True)]
    if shape == "blurred":
        blur = 10.0 ** -draw(st.integers(3, 14))
        return [a + blur * b for a, b in zip(first, draw(_list(family, size)), strict=True)]
    column = list(first)
    if shape == "nudged":
        row = draw(st.integers(0, size - 1))
        column[row] = math.nextafter(column[row], math.inf)
    return column


def _within_floats(value, exponent):
    """Scale, but keep the value clear of overflow."""
    return scaled(value, min(exponent, 290) if abs(value) > 1e6 else exponent) if abs(value) < 1e16 else value


@st.composite
def _tables(draw, rows, extreme):
    exponents = st.sampled_from(_EXTREME_EXPONENTS if extreme else _ORDINARY_EXPONENTS)
    columns = []
    for _ in range(draw(st.sampled_from([1, 2, 2, 3, 3, 4, 0]))):
        columns.append(draw(_column(columns, rows + 2, extreme)))
    shared = draw(st.none() | exponents)
    for j, column in enumerate(columns):
        exponent = draw(exponents) if shared is None else shared
        columns[j] = [_within_floats(value, exponent) for value in column]
    table = [[column[i] for column in columns] for i in range(rows + 2)]
    X, X_new = table[:rows], table[rows:]
    if draw(st.booleans()):
        X = [X[draw(st.integers(0, row))] for row in range(rows)]  # duplicates
    if columns and draw(_rarely(3)):  # leave the span of the training rows, or leave their scale
        X_new[1][draw(st.integers(0, len(columns) - 1))] = scaled(draw(_FAMILIES[2]), draw(exponents))
    X_new.append(draw(st.sampled_from([*X, X_new[0], [0.0] * len(columns)])))
    return X, draw(st.permutations(X_new))


@st.composite
def _fit_options(draw, rows, width, extreme):
    penalties = [1, 0, 0, 4.4, 0.1, Fraction(1, 3), 100] + ([1e-12, 1e12, 1e-300, 1e300, 5e-324] if extreme else [])
    fit = {
        "ridge": draw(st.sampled_from(penalties)),
        "intercept": width == 0 or not draw(_rarely(3)),
        "standardize": draw(_rarely(4)),
    }
    if draw(_rarely(3)):
        positive = [1.0, 2.0, 0.1, 0.3, 7.0] + ([1e-9, 1e9, 1e-200, 1e200] if extreme else [])
        weights = [draw(st.sampled_from(positive)), *draw(_list(st.sampled_from([0.0, 0.0, *positive]), rows - 1))]
        fit["sample_weight"] = draw(st.permutations(weights))
    return fit


@st.composite
def _error_options(draw, rows):
    errors = {"budget": draw(st.sampled_from([1, 2, 1, 2, 3, 0, rows, "all", "50%", "33.4%"]))}
    if draw(_rarely(3)):
        errors["where"] = draw(st.permutations([True, *draw(_list(st.booleans(), rows - 1))]))
    if draw(_rarely(4)):
        groups = errors["groups"] = draw(_list(st.sampled_from("abc"), rows))
        capped = draw(st.lists(st.sampled_from(sorted(set(groups))), min_size=1, unique=True))
        errors["group_budgets"] = {group: draw(st.sampled_from([1, 0, 2, "50%"])) for group in capped}
    return errors


@st.composite
def _amounts(draw, rows, extreme):
    """Labels, their intervals, and a rule."""
    exponents = st.sampled_from(_EXTREME_EXPONENTS if extreme else _ORDINARY_EXPONENTS)
    exponent = draw(exponents)
    y = [scaled(value, exponent) for value in draw(_list(draw(st.sampled_from(_FAMILIES)), rows))]
    if extreme and draw(_rarely(4)):
        exponent = draw(exponents)
    size = st.sampled_from([1.0, 2.0, 0.1, 0.3, 0.0]).map(lambda value: scaled(value, exponent))
    below = size.map(lambda value: -value)
    zero = st.just(0.0)
    pairs = [(below, size), (zero, size), (below, zero), (_list(below, rows), _list(size, rows))]
    delta = draw(st.one_of(*(st.tuples(*pair) for pair in pairs), size))
    return y, delta, {draw(st.sampled_from(["epsilon", "threshold"])): draw(size)}


@st.composite
def _on_the_edge(draw, instance):
    """Put the edge of a change on a score that some dataset reaches, or as close beside it as to fool a float."""
    scores = sorted(instance.reachable_scores())
    score = draw(st.sampled_from([instance.problem.scores(instance.questions[0].point, {})[0], *scores]))
    score = draw(st.sampled_from([score, score, scores[0], scores[-1]]))
    ((name, edge),) = instance.tied_at(score).rule.items()
    if abs(edge) > 1e300 or 0 < abs(edge) < 1e-300:
        return instance
    beside = [float(edge), *(edge * (1 + Fraction(sign, 10**digits)) for sign in (-1, 1) for digits in (15, 25))]
    return replace(instance, rule={name: draw(st.just(edge) | st.sampled_from(beside))})


@st.composite
def instances(draw, kinds=KINDS, *, extreme=None, ties=True):
    """`extreme` adds near-collinearity and scales from subnormal to 1e300; by default half the jobs have it."""
    kind = draw(st.sampled_from([kind for kind in (TWO_CLASSES, AMOUNTS, *KINDS) if kind in kinds]))
    extreme = draw(st.booleans()) if extreme is None else extreme
    rows = draw(st.sampled_from({TWO_CLASSES: [4, 5, 6, 7, 3, 2], AMOUNTS: [3, 4, 5, 2, 1]}.get(kind, [4, 3, 5])))
    X, X_new = draw(_tables(rows, extreme))
    fit, errors = draw(_fit_options(rows, len(X[0]), extreme)), draw(_error_options(rows))
    if kind == SEVERAL_CLASSES:
        names = draw(st.sampled_from(["p", "q", "r", "pqr"] + (["pqrs"] if rows < 5 else [])))
        y = draw(st.permutations([*"pqr", *draw(_list(st.sampled_from(names), rows - 3))]))
        return Instance(X, y, X_new, fit, errors)
    if kind == TWO_CLASSES:
        names = draw(st.sampled_from([(-1, 1), (0, 1), ("no", "yes")]))
        lopsided = st.sampled_from([*names, *[draw(st.sampled_from(names))] * 3])
        y = draw(st.permutations([*names, *draw(_list(lopsided, rows - 2))]))
        if names[0] == "no":
            fit["positive"] = draw(st.sampled_from(names))
        errors["direction"] = draw(st.sampled_from(["both", "both", "promote", "demote"]))
        instance = Instance(X, y, X_new, fit, errors)
    else:
        y, errors["delta"], rule = draw(_amounts(rows, extreme))
        instance = Instance(X, y, X_new, {**fit, "task": "regression"}, errors, rule)
    return draw(st.just(instance) | _on_the_edge(instance)) if ties else instance
