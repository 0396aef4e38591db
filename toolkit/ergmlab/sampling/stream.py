"""A counter-based generator (wyrand) for the kernels. Any stretch of it can be replayed, as coupling needs.

The word for a counter c is the two halves of the 128-bit product c (c xor K), xored together. Numba has no such
product, so the functions are written in LLVM's instructions. STEP and K are wyrand's own constants.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

STEP = np.uint64(0xA0761D6478BD642F)
"""Add this to a counter before each call of `random_word`."""


@intrinsic
def random_word(_typing: Any, counter: Any) -> Any:
    """Return the 64 random bits that belong to a counter."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        word = ir.IntType(64)
        wide = ir.IntType(128)
        other = builder.xor(args[0], word(0xE7037ED1A0B428DB))
        product = builder.mul(builder.zext(args[0], wide), builder.zext(other, wide))
        return builder.xor(builder.trunc(product, word), builder.trunc(builder.lshr(product, wide(64)), word))

    return types.uint64(types.uint64), emit


@intrinsic
def to_uniform(_typing: Any, word: Any) -> Any:
    """Turn a word's top 52 bits into a float strictly between 0 and 1."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        odd = builder.or_(builder.lshr(args[0], ir.IntType(64)(11)), ir.IntType(64)(1))
        return builder.fmul(builder.sitofp(odd, ir.DoubleType()), ir.DoubleType()(2.0**-53))

    return types.float64(types.uint64), emit


@intrinsic
def to_index(_typing: Any, word: Any, bound: Any) -> Any:
    """Turn a word into a uniform whole number below `bound`: the top half of their product."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), ir.IntType(64))

    return types.uint64(types.uint64, types.uint64), emit
