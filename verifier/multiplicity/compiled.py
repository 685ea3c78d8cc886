"""How the Numba kernels are compiled: once, for one signature, cached on disk and without the GIL."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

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
        try:
            return cast("Function", compiler(cache=True)(function))
        except (RuntimeError, OSError):  # nowhere to write the cache, as in a read-only container
            return cast("Function", compiler()(function))

    return compiled


inner_kernel = partial(kernel, allocates=False)
