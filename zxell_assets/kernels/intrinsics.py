"""Processor instructions that numba has no name for, as LLVM spells them for any processor. None checks its bounds."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32
_BYTE, _FLAG, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, target: Any) -> Any:
    """Of the element that the first two arguments, an array and an index, name."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), target.as_pointer())


def _load_word(typing: Any, array: Any, at: Any) -> Any:
    """Eight bytes from `array[at]` on, as a little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _WORD), align=1)

    return types.uint64(array, types.int64), generate


def _store_word(typing: Any, array: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, _WORD), align=1)

    return types.none(array, types.int64, types.uint64), generate


def _swap_bytes(typing: Any, word: Any) -> Any:
    return types.uint64(types.uint64), lambda context, builder, signature, arguments: builder.bswap(arguments[0])


def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _FLAG, _FLAG, _FLAG])
        for_reading, to_keep, of_data = _FLAG(0), _FLAG(3), _FLAG(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, for_reading, to_keep, of_data])

    return types.none(array, types.int64), generate


def _lanes_within(typing: Any, data: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of the LANES bytes from `data[at]` on, set where it is from `low` to `high`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_BYTE, LANES)

        def in_every_lane(number: Any) -> Any:
            first = builder.insert_element(vector(None), builder.trunc(number, _BYTE), _FLAG(0))
            return builder.shuffle_vector(first, first, ir.VectorType(_FLAG, LANES)(None))

        found = builder.load(_address(context, builder, signature, arguments, vector), align=1)
        lows, highs = map(in_every_lane, arguments[2:])
        within = builder.icmp_unsigned("<=", builder.sub(found, lows), builder.sub(highs, lows))
        return builder.zext(builder.bitcast(within, ir.IntType(LANES)), _WORD)

    return types.int64(data, types.int64, types.int64, types.int64), generate


def _lowest_bit(typing: Any, bits: Any) -> Any:
    """Its place, from 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


load_word, store_word, swap_bytes, prefetch, lanes_within, lowest_bit = map(
    intrinsic, (_load_word, _store_word, _swap_bytes, _prefetch, _lanes_within, _lowest_bit)
)
