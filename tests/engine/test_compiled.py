"""A damaged cache costs one more compilation, and nothing else."""

import numba
import pytest

from verifier.core.compiled import compiled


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
    compiler(triple)
    [file] = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    if not sealed:
        next(tmp_path.rglob("*.sha256")).unlink()
    again, later = compiler(triple), compiler(triple)
    assert (again(14), later(14)) == (42, 42)
    assert (len(again.stats.cache_hits), len(later.stats.cache_hits)) == (0, 1)


def test_a_fault_in_the_function_is_still_raised():
    with pytest.raises(numba.TypingError):
        compiled(numba.int64)(lambda x: x.absent)
