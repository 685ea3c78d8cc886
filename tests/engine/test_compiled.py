"""A damaged or stale cache costs one more compilation, and nothing else."""

import contextlib
import importlib
import signal
import sys

import numba
import pytest

from verifier.core.compiled import compiled
from verifier.core.lanes import compiled_part
from verifier.numba_cache import COMPILING, Kernel


def triple(x):
    return 3 * x


def zeroed_code(content):
    """Still a valid pickle, so only a checksum can tell."""
    start = content.index(b"\x7fELF") + 64 if b"\x7fELF" in content else len(content) // 8
    return content[:start] + bytes(64) + content[start + 64 :]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


@pytest.mark.parametrize(
    ("suffix", "damage", "sealed"),
    [
        ("nbi", lambda content: b"", True),
        ("nbi", lambda content: b"", False),
        ("nbi", lambda content: content[:-9], False),
        ("nbc", lambda content: b"", False),
        ("nbc", lambda content: b"not a pickle", False),
        ("nbc", zeroed_code, True),
        ("sha256", lambda content: b"", True),
    ],
)
def test_a_damaged_file_is_replaced(tmp_path, suffix, damage, sealed):
    compiler = compiled(numba.int64)
    assert compiler(triple)(1) == 3
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    if not sealed:
        next(tmp_path.rglob("*.sha256")).unlink()
    again, later = compiler(triple), compiler(triple)
    assert (again(14), later(14)) == (42, 42)
    assert (len(again.dispatcher.stats.cache_hits), len(later.dispatcher.stats.cache_hits)) == (0, 1)


def test_a_fault_in_the_function_is_still_raised():
    with pytest.raises(numba.TypingError):
        compiled(numba.int64)(lambda x: x.absent)(1)
    assert not COMPILING.is_set()


def test_nothing_is_compiled_until_it_is_called(tmp_path):
    kernel = compiled(numba.int64)(triple)
    assert not list(tmp_path.rglob("*.nbi"))
    assert kernel(2) == 6
    assert list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("decorator", ["compiled(int64)", "compiled_part"])
def test_a_change_to_a_function_in_another_file_reaches_its_caller(tmp_path, monkeypatch, decorator):
    header = "from numba import int64\nfrom verifier.core.compiled import compiled\n"
    header += "from verifier.core.lanes import compiled_part\n"
    caller = "from the_callee import inner\n@compiled(int64)\ndef outer(x):\n    return inner(x)\n"
    (tmp_path / "the_caller.py").write_text(header + caller)
    monkeypatch.syspath_prepend(tmp_path)
    for factor, hits in (2, 0), (2, 1), (30, 0):
        (tmp_path / "the_callee.py").write_text(f"{header}@{decorator}\ndef inner(x):\n    return {factor} * x\n")
        importlib.invalidate_caches()
        outer = importlib.import_module("the_caller").outer
        assert (outer(7), len(outer.dispatcher.stats.cache_hits)) == (7 * factor, hits)
        del sys.modules["the_caller"], sys.modules["the_callee"]


def test_a_part_keeps_strict_arithmetic_whoever_calls_it_first():
    part = compiled_part(lambda x: (x + 2.0**53) - 2.0**53)
    assert numba.njit(fastmath=True)(lambda x: 2 * part(x))(0.25) == 0


def test_an_interrupt_that_the_compiler_swallows_is_still_raised():
    def compiler(**_):
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return lambda function: function

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Kernel(compiler, triple)(1)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
