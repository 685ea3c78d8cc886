"""Selection against a plain sort. Entries are small whole numbers, so that floats make no rounding error."""

import os
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core.codegen import get_host_cpu_features

from verifier.core.ridge.labels import selection, single_precision, top_sums
from verifier.core.ridge.labels.tiles import pack

SHAPES = ["plain", "ties", "sorted", "periodic", "heavy tail", "sparse", "one sign"]


def vectors_of(shape, size, random):
    vectors = random.integers(-1000, 1001, (size, 5)).astype(float)
    return {
        "plain": vectors,
        "ties": np.sign(vectors),
        "sorted": np.sort(vectors, axis=0),
        "periodic": vectors * np.where(np.arange(size) % 48 == 0, 500, 1)[:, None],
        "heavy tail": np.rint(vectors / random.random((size, 1)).clip(1e-4)),
        "sparse": vectors * (np.arange(size)[:, None] * 5 // size == np.arange(5)),
        "one sign": np.abs(vectors),
    }[shape]


class GivenMoves(SimpleNamespace):
    def __len__(self):
        return len(self.vectors)

    def tiles(self, chosen, tags, dtype=np.float64):
        rows = np.arange(len(self))[chosen]
        return pack(self.vectors, rows, np.ones(len(rows)), tags, dtype)


def by_sorting(moves, solution, budget, margin):
    gains, groups = np.repeat(moves.vectors @ solution, moves.counts), [(len(moves), moves.counts.sum())]
    ends, caps = np.transpose(moves.caps if len(moves.caps) else groups)
    parts = np.split(gains, np.concatenate([[0], np.cumsum(moves.counts)])[ends[:-1]])
    allowed = np.concatenate([np.sort(part)[::-1][:cap] for part, cap in zip(parts, caps, strict=True)])
    largest = np.sort(allowed[allowed > 0])[::-1]
    if margin == np.inf:
        return [largest[:budget].sum(), 0, 0, 0]
    held = int((np.cumsum(largest) <= margin).sum())
    return [largest[:budget].sum(), held, largest[:held].sum(), largest[held : held + 1].sum()]


def assert_selects_like_a_sort(shape, size, *, merged=False, groups=0):
    random = np.random.default_rng(size)
    counts = random.geometric(0.2, size) if merged else np.ones(size, dtype=np.int64)
    ends = np.append(np.sort(random.integers(size, size=max(groups - 1, 0))), size)
    caps = (
        np.column_stack([ends, random.integers(0, size // 4, len(ends))])[:groups] if groups else np.empty((0, 2), int)
    )
    moves = GivenMoves(vectors=vectors_of(shape, size, random), counts=counts, caps=caps)
    solutions = random.integers(-3, 4, (39, 5)).astype(float)
    solutions[:3] = [[0], [1], [-1]]
    reach = np.abs(solutions @ moves.vectors.T) @ counts
    margins = np.floor(reach[:, None] * random.choice([0, 1e-4, 0.01, 0.1, 0.45, 2], (39, 2)))
    margins[random.random((39, 2)) < 0.3] = np.inf
    for budget in (0, 1, size // 50, 10**15):
        found = selection.Selector(moves).select(solutions, budget, margins)
        if shape != "heavy tail":  # whose gains have more digits than float32
            in_singles = selection.Selector(moves, partial(single_precision._collector, moves), np.float32)
            np.testing.assert_array_equal(in_singles.select(solutions, budget, margins), found)
        expected = [
            [by_sorting(moves, sign * solution, budget, margin[side]) for side, sign in enumerate((-1, 1))]
            for solution, margin in zip(solutions, margins, strict=True)
        ]
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_sampled_floors_change_no_answer(shape, merged):
    assert_selects_like_a_sort(shape, 3001, merged=merged)


@pytest.mark.parametrize("size", [1, 7, 8, 9, 31, 32, 33, 64, 1023, 1024])
def test_sizes_around_a_whole_tile(size):
    assert_selects_like_a_sort("plain", size, merged=True)


@pytest.mark.parametrize("groups", [1, 3, 40])
@pytest.mark.parametrize("shape", ["plain", "ties"])
def test_group_caps(shape, groups):
    assert_selects_like_a_sort(shape, 1500, merged=True, groups=groups)


@pytest.mark.parametrize("groups", [0, 3])
def test_a_tail_that_overflows_is_collected_again(monkeypatch, groups):
    monkeypatch.setattr(selection, "_TAIL", 1)
    assert_selects_like_a_sort("plain", 4000, groups=groups)


@pytest.mark.parametrize("floor", [1.0, 3000.0, 1e300])
def test_any_floor_gives_the_same_answers(monkeypatch, floor):
    monkeypatch.setattr(top_sums, "estimate_floors", lambda *arguments: arguments[-1].fill(floor))
    assert_selects_like_a_sort("plain", 2000, merged=True)


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_a_processor_without_wide_vectors_or_a_cache_gives_the_same_answers(pytestconfig, features):
    if features not in get_host_cpu_features():
        pytest.skip("this processor cannot run that code")
    program = (
        "from tests.engine.test_selection import *\n"
        "from verifier.core.simd import NARROW, WIDE\n"
        "assert WIDE == NARROW\n"
        "assert_selects_like_a_sort('sparse', 2001, merged=True)\n"
        "assert_selects_like_a_sort('ties', 301, groups=3)\n"
    )
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    environment["NUMBA_CPU_FEATURES"] = features
    subprocess.run([sys.executable, "-c", program], env=environment, cwd=pytestconfig.rootpath, check=True)
