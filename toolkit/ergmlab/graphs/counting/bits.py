"""Machine instructions that numba does not expose."""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def popcount(_typing: Any, word: Any) -> Any:
    """Return the number of bits that are set in a 64-bit word."""
    return types.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_typing: Any, word: Any) -> Any:
    """Return the position of the lowest bit that is set in a 64-bit word."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(word), emit


@intrinsic
def is_raised(_typing: Any, flag: Any) -> Any:
    """Read ``flag[0]``, a byte that another thread sets. A plain read could be moved out of its loop."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(context.make_array(flag)(context, builder, args[0]).data, "monotonic", 1)

    return types.uint8(flag), emit
