"""How the inner loops are compiled: once, for stated types, cached on disk and without the GIL."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

from verifier.numba_cache import cached

Function = TypeVar("Function", bound=Callable[..., Any])


def array(dtype: Any, dimensions: int, *, writable: bool = False) -> Any:
    """A C-contiguous array in a signature. A read-only one accepts writable arguments too."""
    return numba.types.Array(dtype, dimensions, "C", readonly=not writable)


def compiled(*arguments: Any, any_order: bool = False, allocates: bool = True) -> Callable[[Function], Function]:
    """Compile a function for these argument types and no others.

    `any_order` lets sums be reordered and fused, which the error bounds allow for. No other fast-math
    liberty is sound, and functions without it keep strict IEEE arithmetic. Without `allocates`, a function
    cannot make arrays, and is spared the atomic reference counts that its views would cost.
    """
    flags = {"reassoc", "contract"} if any_order else False
    compiler = partial(numba.njit, arguments, nogil=True, error_model="numpy", fastmath=flags, _nrt=allocates)

    return partial(cached, compiler)


compiled_inner = partial(compiled, allocates=False)


def compiled_for_floats(arguments: Callable[[Any], tuple[Any, ...]]) -> Callable[[Function], Function]:
    """As `compiled_inner`, for the argument types that go with float64 and for those that go with float32."""
    signatures = [arguments(numba.float64), arguments(numba.float32)]
    return partial(cached, partial(numba.njit, signatures, nogil=True, error_model="numpy", fastmath=False, _nrt=False))
