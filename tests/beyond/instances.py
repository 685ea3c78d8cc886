"""Hypothesis strategies for small problems. The numbers come from a seed, so that they are typical and not all zero."""

from dataclasses import replace
from fractions import Fraction
from random import Random

from hypothesis import strategies as st

from tests.beyond.oracle import Features, Instance, Labels, Missing, Row, Spurious, exact

KINDS = (Labels, Features, Spurious, Missing)
LEVELS = ["a", "b"]


@st.composite
def instances(draw, kinds, *, rows=(4, 9), budget=2, columns=("x", "z", "flag", "group")):
    random = Random(draw(st.integers(0, 2**32)))
    names = [name for name in columns if name == "x" or random.random() < 0.4]
    scale, offset = random.choice([(1, 0), (1, 0), (1, 3), (Fraction(1, 1000), 0), (10**6, 0), (1, 1000)])
    classes, weighted = random.random() < 0.5, random.random() < 0.3

    def number():
        return Fraction(round(random.gauss(0, 20) * random.choice([1, 1, 1, 3])), 10)

    def cells(place):
        every = {
            "x": exact(scale * (offset + number())),
            "z": number() + Fraction(1, 100),
            "flag": Fraction(random.random() < 0.4),
            "group": LEVELS[place] if place < 2 else random.choice(LEVELS),
        }
        return {name: every[name] for name in names}

    def row(place):
        given = cells(place)
        amount = exact(number() + slope * (given["x"] / scale - offset))
        label = Fraction(1 if (amount > 0 if place > 1 else place) else -1) if classes else amount
        return Row(given, label, Fraction(random.randint(place == 0, 6), 2) if weighted else Fraction(1))

    slope = random.choice([0, 1, -5])
    table = [row(place) for place in range(random.randint(*rows))]

    def interval(unit):
        size = unit * random.choice([Fraction(1, 10**15), Fraction(1, 30), Fraction(1, 5), Fraction(1, 2), Fraction(2)])
        return random.choice([(-size, size), (-size, size), (0, size), (-size, size / 4)])

    def errors(kind):
        count, everyone = random.randint(1, budget), tuple(range(len(table)))
        eligible = everyone if random.random() < 0.5 else tuple(random.sample(everyone, random.randint(1, len(table))))
        if kind is Labels:
            return [Labels(count, eligible, None if classes else interval(3))]
        if kind is Spurious:
            return [Spurious(count, eligible)]
        if kind is Features:
            deltas = {"x": interval(scale)} | ({"z": interval(1)} if "z" in names and random.random() < 0.5 else {})
            others = tuple(set(everyone) - set(eligible))
            second = [Features(1, others, {"x": interval(scale)})] if others and random.random() < 0.4 else []
            return [Features(len(table) if random.random() < 0.3 and budget > 1 else count, eligible, deltas), *second]
        domain = {
            "x": tuple(sorted(scale * (offset + number() + Fraction(1, 7)) for _ in range(2))),
            "z": random.choice([(Fraction(-1, 2), Fraction(2)), (Fraction(3, 2),) * 2]),
            "flag": [Fraction(0), Fraction(1)],
            "group": random.choice([LEVELS, LEVELS[:1]]),
        }
        label = random.choice([[-1, 1], [-1, 1], [1]]) if classes else tuple(sorted([number(), number()]))
        return [Missing(count, {name: domain[name] for name in names}, label, Fraction(2 if weighted else 1))]

    instance = Instance(
        rows=table,
        points=[cells(2) for _ in range(3)],
        errors=[each for kind in kinds for each in errors(kind)],
        ridge=random.choice([Fraction(0), Fraction(1, 3), Fraction(1), Fraction(10)]),
        intercept=random.random() < 0.8,
        standardize=random.random() < 0.3,
        classes=classes,
    )
    if classes:
        return instance
    return replace(instance, rule=random.choice([{"threshold": number() / 4}, {"epsilon": abs(number()) / 4}]))
