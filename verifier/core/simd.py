"""Vector operations for compiled loops, which Numba would not find by itself: for AVX-512, AVX2 or any processor.

None checks its bounds: an array must have a whole vector's room after any position given.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_FEATURES = codegen.get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
_HAS_WIDE_REGISTERS = "+avx512f" in _FEATURES
_HAS_PERMUTES = "+avx2" in _FEATURES

NARROW = 8
WIDE = 32 if _HAS_WIDE_REGISTERS else NARROW
"""Four vectors of this many lanes fill half of the processor's registers."""

_DOUBLE, _INDEX, _LANE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
_WORDS = ir.VectorType(_LANE, 8)  # a register, as AVX2 permutes it


class Vector(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, doubles: int) -> None:
        """As large as that many doubles, so it has twice the lanes in float32."""
        self.dtype, self.lanes = dtype, doubles * 64 // dtype.bitwidth
        super().__init__(f"{dtype}x{self.lanes}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), vector.lanes))


def _lanes(builder: Any, vector: Any, chosen: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_LANE, len(chosen)), chosen))


def repeated(builder: Any, scalar: Any, lanes: int) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, lanes), None)
    return _lanes(builder, builder.insert_element(blank, scalar, _LANE(0)), [0] * lanes)


def call(builder: Any, name: str, *arguments: Any) -> Any:
    """An LLVM intrinsic whose result has the type of its first argument."""
    kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def address(builder: Any, data: Any, position: Any, vector_type: Any) -> Any:
    return builder.bitcast(builder.gep(data, [position]), vector_type.as_pointer())


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def zeros(_context: Any, like: Any, lanes: Any) -> Any:
    vector = Vector(like.dtype, lanes.literal_value)
    return vector(like, lanes), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def load(_context: Any, array: Any, start: Any, lanes: Any, like: Any) -> Any:
    """A vector with the type of the array `like`, which may be the wider."""
    vector = Vector(like.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        stored = ir.VectorType(context.get_value_type(array.dtype), vector.lanes)
        values = builder.load(address(builder, data, arguments[1], stored), align=4)
        return builder.fpext(values, context.get_value_type(vector))

    return vector(array, numba.int64, lanes, like), generate


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(_context: Any, vector: Any, factor: Any, total: Any) -> Any:
    """vector·factor + total, with one rounding or two."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        factors = repeated(builder, arguments[1], vector.lanes)
        return call(
            builder, f"llvm.fmuladd.v{vector.lanes}f{vector.dtype.bitwidth}", arguments[0], factors, arguments[2]
        )

    return vector(vector, vector.dtype, total), generate


@intrinsic  # type: ignore[untyped-decorator]
def append_outside(
    _context: Any, values: Any, tags: Any, valid: Any, low: Any, high: Any, kept: Any, kept_tags: Any, end: Any
) -> Any:
    """Of the first `valid` lanes, write those below `low` or above `high` from position `end`, in order.

    Returns the new end. What follows it, up to a vector's length past the old end, is overwritten.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        targets = [context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (5, 6)]
        valid, low, high = (repeated(builder, scalar, NARROW) for scalar in arguments[2:5])
        end = arguments[7]
        for first in range(0, values.lanes, NARROW):
            chosen = list(range(first, first + NARROW))
            parts = [_lanes(builder, vector, chosen) for vector in arguments[:2]]
            mask = builder.or_(builder.fcmp_ordered("<", parts[0], low), builder.fcmp_ordered(">", parts[0], high))
            mask = builder.and_(mask, builder.icmp_signed("<", ir.Constant(valid.type, chosen), valid))
            end = _append(builder, parts, mask, targets, end)
        return end

    number, int64 = values.dtype, numba.int64
    return int64(values, tags, int64, number, number, kept, kept_tags, int64), generate


def _append(builder: Any, parts: list[Any], mask: Any, targets: list[Any], end: Any) -> Any:
    words = 2 if parts[0].type.element == _DOUBLE else 1  # in a lane
    if _HAS_WIDE_REGISTERS and words == 2:
        for part, target in zip(parts, targets, strict=True):
            packed = call(builder, f"llvm.x86.avx512.mask.compress.v{NARROW}f64", part, part, mask)
            builder.store(packed, address(builder, target, end, part.type), align=8)
        return builder.add(end, builder.ctpop(mask_bits(builder, mask)))
    if _HAS_PERMUTES:
        for first in range(0, NARROW, NARROW // words):
            chosen = list(range(first, first + NARROW // words))
            bits = mask_bits(builder, _lanes(builder, mask, chosen))
            order = builder.load(builder.gep(_packing_orders(builder.module, words), [_INDEX(0), bits]), align=4)
            for part, target in zip(parts, targets, strict=True):
                register = builder.bitcast(_lanes(builder, part, chosen), _WORDS)
                packed = call(builder, "llvm.x86.avx2.permd", register, order)
                builder.store(packed, address(builder, target, end, _WORDS), align=4)
            end = builder.add(end, builder.ctpop(bits))
        return end
    for lane in map(_LANE, range(NARROW)):  # storing every lane is cheaper than mispredicting a branch
        for part, target in zip(parts, targets, strict=True):
            builder.store(builder.extract_element(part, lane), builder.gep(target, [end]))
        end = builder.add(end, builder.zext(builder.extract_element(mask, lane), _INDEX))
    return end


def mask_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), _INDEX)


def _packing_orders(module: Any, words: int) -> Any:
    """For each mask of a register's lanes, the order of their words that brings the chosen ones to the front."""
    name, lanes = f"packing_orders_{words}", _WORDS.count // words
    if name in module.globals:
        return module.globals[name]
    orders = []
    for mask in range(1 << lanes):
        chosen_first = [lane for bit in (1, 0) for lane in range(lanes) if mask >> lane & 1 == bit]
        orders.append(ir.Constant(_WORDS, [words * lane + word for lane in chosen_first for word in range(words)]))
    return cgutils.global_constant(module, name, ir.Constant(ir.ArrayType(_WORDS, len(orders)), orders))
