"""Machine instructions that numba does not expose."""

from typing import Any

from llvmlite import ir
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
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Ask the processor to start loading ``array[index]``. An index past the end does no harm."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        entry = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        operands = [builder.bitcast(entry, ir.IntType(8).as_pointer()), *map(ir.IntType(32), (0, 3, 1))]
        signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=signature), operands)

    return types.void(array, index), emit


@intrinsic
def is_raised(_typing: Any, flag: Any) -> Any:
    """Read ``flag[0]``, a byte that another thread sets. A plain read could be moved out of its loop."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load_atomic(context.make_array(flag)(context, builder, args[0]).data, "monotonic", 1)

    return types.uint8(flag), emit
