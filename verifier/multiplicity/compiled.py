"""How the Numba kernels are compiled: once, for one signature, cached on disk and without the GIL."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: Any, dimensions: int, *, writable: bool = False) -> Any:
    """A C-contiguous array in a signature. A read-only one accepts writable arguments too."""
    return numba.types.Array(dtype, dimensions, "C", readonly=not writable)


def kernel(*arguments: Any, any_order: bool = False, allocates: bool = True) -> Callable[[Function], Function]:
    """Compile a function for these argument types and no others.

    `any_order` lets sums be reordered and fused, which the error bounds allow for. No other fast-math
    liberty is sound, and functions without it keep strict IEEE arithmetic. Without `allocates`, a function
    cannot make arrays, and is spared the atomic reference counts that its views would cost.
    """
    flags = {"reassoc", "contract"} if any_order else False
    compiler = partial(numba.njit, arguments, nogil=True, error_model="numpy", fastmath=flags, _nrt=allocates)

    def compiled(function: Function) -> Function:
        # Damaged files can raise anything. The second try is without them, and a fault in the function itself
        # surfaces in the last, which also serves where there is nowhere to write, as in a read-only container.
        for afresh in False, True:
            with suppress(Exception):
                files = _CacheFiles(function)
                if afresh or files.are_altered():
                    files.discard()
                result = compiler(cache=True)(function)
                files.seal()
                return cast("Function", result)
        return cast("Function", compiler()(function))

    return compiled


inner_kernel = partial(kernel, allocates=False)


class _CacheFiles:
    """One function's files in Numba's cache, with a checksum, since Numba would run damaged machine code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = Path(FunctionCache(function).cache_path)
        name = function.__qualname__.replace("<", "").replace(">", "")
        self._stem = f"{Path(inspect.getfile(function)).stem}.{name}"
        self._seal = self._folder / f"{self._stem}.sha256"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}-*.nb[ic]"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files())).hexdigest().encode()

    def are_altered(self) -> bool:
        return self._seal.exists() and self._seal.read_bytes() != self._checksum()

    def discard(self) -> None:
        for file in [*self._files(), self._seal]:
            file.unlink(missing_ok=True)

    def seal(self) -> None:
        if not self._seal.exists() or self.are_altered():
            self._seal.write_bytes(self._checksum())
