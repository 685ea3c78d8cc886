"""Arithmetic on a block of queries at once, for compiled loops: one query in each lane of a vector.

A *block* is an array with one vector on each line. Vectors take +, −, ×, ÷, < and >, with each other or with numbers.
Each lane is rounded as a single float would be, and no lane depends on another. Nothing here checks its bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from verifier.core.compiled import Function
from verifier.core.simd import Vector, address, call, mask_bits, repeated

Floats = NDArray[np.float64]

LANES = 16
"""Of float64. A vector of float32 has twice as many."""

_CACHE_LINE = 64  # bytes


def compiled_part(function: Function) -> Function:
    """For a function that only compiled code calls. It takes its caller's types, and cannot make arrays.

    Its arithmetic is strict. Unless that is said, Numba gives it the liberties of its first caller.
    """
    strict = numba.njit(error_model="numpy", fastmath=False, _nrt=False, no_cpython_wrapper=True)
    return cast(Function, strict(function))


def record(kind: type, *fields: Any) -> Any:
    """A named tuple in a signature. Numba converts none of its fields, so its arrays must be writable."""
    return numba.types.BaseTuple.from_types(fields, kind)


def writable(*arrays: Any) -> list[Any]:
    """For a `record`. Arrays that came from another process may be read-only, and are then copied."""
    return [np.require(each, requirements=["C", "W"]) for each in arrays]


def lanes_of(dtype: DTypeLike) -> int:
    return LANES * 8 // np.dtype(dtype).itemsize


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Floats:
    """Zeros that start on a line of the processor's cache, since a load that straddles two takes twice as long."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    return memory[-memory.__array_interface__["data"][0] % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def to_blocks(lines: Floats, dtype: DTypeLike = np.float64) -> Floats:
    """One line for each query becomes one lane for each. The last query also fills the lanes that are left."""
    lanes = lanes_of(dtype)
    blocks = -(-len(lines) // lanes)
    filled = lines.take(np.arange(blocks * lanes), axis=0, mode="clip").reshape(blocks, lanes, lines.shape[1])
    found = aligned((blocks, lines.shape[1], lanes), dtype)
    found[:] = filled.transpose(0, 2, 1)
    return found


def from_blocks(blocks: Floats, count: int) -> Floats:
    return np.asarray(blocks.transpose(0, 2, 1).reshape(len(blocks) * blocks.shape[2], blocks.shape[1])[:count])


class _Mask(numba.types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(f"mask{lanes}")


@register_model(_Mask)
class _MaskModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, mask: _Mask) -> None:
        super().__init__(manager, mask, ir.VectorType(ir.IntType(1), mask.lanes))


def _line(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    vector = Vector(signature.args[0].dtype, LANES)
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    start = builder.mul(arguments[1], arguments[1].type(vector.lanes))
    return address(builder, data, start, context.get_value_type(vector))


@intrinsic  # type: ignore[untyped-decorator]
def read(_context: Any, block: Any, line: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_line(context, builder, signature, arguments), align=4)

    return Vector(block.dtype, LANES)(block, numba.int64), generate


@intrinsic  # type: ignore[untyped-decorator]
def write(_context: Any, block: Any, line: Any, value: Any) -> Any:
    """A number goes to every lane."""
    vector = Vector(block.dtype, LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        stored = _converted(context, builder, arguments[2], value, vector)
        builder.store(stored, _line(context, builder, signature, arguments), align=4)

    return numba.void(block, numba.int64, value), generate


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if kind == wanted or isinstance(kind, _Mask | numba.types.Boolean):
        return value
    if isinstance(wanted, Vector):
        return repeated(builder, context.cast(builder, value, kind, wanted.dtype), wanted.lanes)
    return context.cast(builder, value, kind, wanted)


def _by_lane(build: Callable[..., Any], *operands: Any, is_mask: bool = False) -> Any:
    """The signature and the code of an operation. If no operand is a vector, it is on one float64."""
    common = next((kind for kind in operands if isinstance(kind, Vector)), numba.float64)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, operands, strict=True)
        return build(builder, *(_converted(context, builder, value, kind, common) for value, kind in pairs))

    return (_Mask(common.lanes) if is_mask else common)(*operands), generate


def _llvm(name: str) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}{kind.element.intrinsic_name}" if isinstance(kind, ir.VectorType) else "f64"
        return call(builder, f"llvm.{name}.{suffix}", *values)

    return build


def _define(symbol: Any, build: Callable[..., Any], *, is_mask: bool = False) -> None:
    """Gives vectors an operator."""

    def typed(left: Any, right: Any) -> Any:
        has_vector = isinstance(left, Vector) or isinstance(right, Vector)
        return _by_lane(build, left, right, is_mask=is_mask)[0].return_type if has_vector else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _by_lane(build, *signature.args)[1](context, builder, signature, arguments)

    type_callable(symbol)(lambda _context: typed)
    for operands in (Vector, Vector), (Vector, numba.types.Number), (numba.types.Number, Vector):
        lower_builtin(symbol, *operands)(generate)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.gt, lambda builder, left, right: builder.fcmp_ordered(">", left, right), is_mask=True)
_define(operator.lt, lambda builder, left, right: builder.fcmp_ordered("<", left, right), is_mask=True)


@intrinsic  # type: ignore[untyped-decorator]
def fused(_context: Any, left: Any, right: Any, term: Any) -> Any:
    """left·right + term, with one rounding or two."""
    return _by_lane(_llvm("fmuladd"), left, right, term)


@intrinsic  # type: ignore[untyped-decorator]
def larger(_context: Any, left: Any, right: Any) -> Any:
    """The right one if either is NaN."""
    return _by_lane(lambda builder, *pair: builder.select(builder.fcmp_ordered(">", *pair), *pair), left, right)


@intrinsic  # type: ignore[untyped-decorator]
def smaller(_context: Any, left: Any, right: Any) -> Any:
    """The right one if either is NaN."""
    return _by_lane(lambda builder, *pair: builder.select(builder.fcmp_ordered("<", *pair), *pair), left, right)


@intrinsic  # type: ignore[untyped-decorator]
def magnitude(_context: Any, vector: Any) -> Any:
    return _by_lane(_llvm("fabs"), vector)


@intrinsic  # type: ignore[untyped-decorator]
def root(_context: Any, vector: Any) -> Any:
    return _by_lane(_llvm("sqrt"), vector)


@intrinsic  # type: ignore[untyped-decorator]
def floor(_context: Any, vector: Any) -> Any:
    return _by_lane(_llvm("floor"), vector)


@intrinsic  # type: ignore[untyped-decorator]
def power_of_two(_context: Any, whole: Any) -> Any:
    """Exact, for a whole number whose power is a normal float."""

    def build(builder: Any, value: Any) -> Any:
        form = np.finfo(str(getattr(whole, "dtype", whole)))
        integer = ir.IntType(form.bits)
        integer = ir.VectorType(integer, value.type.count) if isinstance(whole, Vector) else integer
        biased = builder.fadd(value, value.type(2.0**form.nmant + form.maxexp - 1))  # the exponent is its last bits
        return builder.bitcast(builder.shl(builder.bitcast(biased, integer), integer(int(form.nmant))), value.type)

    return _by_lane(build, whole)


@intrinsic  # type: ignore[untyped-decorator]
def where(_context: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return _by_lane(ir.IRBuilder.select, mask, chosen, other)


@intrinsic  # type: ignore[untyped-decorator]
def bits(_context: Any, mask: Any) -> Any:
    """A whole number with one bit for each lane, from the lowest up."""
    return numba.int64(mask), lambda _context, builder, _signature, arguments: mask_bits(builder, arguments[0])


@intrinsic  # type: ignore[untyped-decorator]
def lowest_lane(_context: Any, lanes: Any) -> Any:
    """Of some `bits`, which must not be 0."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return numba.int64(numba.int64), generate
