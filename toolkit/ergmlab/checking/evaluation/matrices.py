"""Determinants, traces and entries of matrices whose size is a symbol. At each point the matrix is written out."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import sympy
from flint import acb, acb_mat, fmpq, fmpq_mat

from ergmlab.checking.evaluation.operations import is_whole
from ergmlab.checking.evaluation.values import Compiled, Compiler, Imprecise, Scope, Undefined, Unresolved, Value, ball

MAX_SIZE = 100
OF_A_MATRIX = (sympy.Determinant, sympy.Trace, sympy.matrices.expressions.matexpr.MatrixElement)
_ENTRIES: dict[type, Callable[[int, int], bool]] = {
    sympy.Identity: operator.eq,
    sympy.OneMatrix: lambda _i, _j: True,
    sympy.ZeroMatrix: lambda _i, _j: False,
}
_FOLDS = {sympy.MatAdd: operator.add, sympy.MatMul: operator.mul}

Matrix: TypeAlias = "fmpq_mat | acb_mat"


def of_a_matrix(node: sympy.Expr, compiled: Compiler) -> Compiled:
    def whole(number: sympy.Expr, scope: Scope) -> int:
        value = compiled(sympy.S(number))(scope)
        if not is_whole(value):
            raise Undefined("the size, the power or an index of a matrix is not a whole number")
        if abs(value) > MAX_SIZE:
            raise Unresolved(f"a matrix has more than {MAX_SIZE} rows, or a higher power")
        return int(value)

    def written(part: sympy.Expr, scope: Scope) -> Any:
        """Return a matrix, or the value of a number that multiplies one."""
        if not part.is_Matrix:
            return compiled(part)(scope)
        if part.func in _FOLDS:
            return reduce(_FOLDS[part.func], _alike([written(argument, scope) for argument in part.args]))
        if isinstance(part, sympy.Transpose):
            return written(part.arg, scope).transpose()
        if isinstance(part, sympy.MatPow):  # An inverse is one too.
            power, base = whole(part.exp, scope), written(part.base, scope)
            return (base if power >= 0 else _inverse(base)) ** abs(power)
        rows, columns = (whole(length, scope) for length in part.shape)
        if min(rows, columns) < 1:
            raise Undefined("a matrix has no entries")
        entries = _alike([entry(part, i, j, scope) for i in range(rows) for j in range(columns)])
        return (fmpq_mat if isinstance(entries[0], fmpq) else acb_mat)(rows, columns, entries)

    def entry(part: sympy.Expr, i: int, j: int, scope: Scope) -> Value:
        if part.func in _ENTRIES:
            return fmpq(int(_ENTRIES[part.func](i, j)))
        if isinstance(part, sympy.FunctionMatrix):
            row, column = part.lamda.variables
            return compiled(part.lamda.expr)({**scope, row: fmpq(i), column: fmpq(j)})
        if isinstance(part, sympy.MatrixBase):
            return compiled(part[i, j])(scope)
        raise Unresolved(f"a {type(part).__name__} of symbolic size is not evaluated")

    def evaluate(scope: Scope) -> Value:
        matrix = written(node.args[0], scope)
        if isinstance(node, sympy.Determinant):
            return matrix.det()
        if isinstance(node, sympy.Trace):
            return reduce(operator.add, (matrix[k, k] for k in range(matrix.nrows())))
        i, j = (whole(index, scope) for index in node.args[1:])
        if not (0 <= i < matrix.nrows() and 0 <= j < matrix.ncols()):
            raise Undefined("an index lies outside its matrix")
        return matrix[i, j]

    return evaluate


def _alike(items: list[Matrix | Value]) -> list[Matrix | Value]:
    """Keep fractions if all are, and else turn all into balls."""
    if all(isinstance(item, fmpq | fmpq_mat) for item in items):
        return items
    return [acb_mat(item) if isinstance(item, fmpq_mat | acb_mat) else acb(ball(item)) for item in items]


def _inverse(matrix: Matrix) -> Matrix:
    try:
        return matrix.inv()
    except ZeroDivisionError:
        raise (Undefined if isinstance(matrix, fmpq_mat) else Imprecise)("a matrix is singular") from None
