"""The product op(A) @ x: shapes, promotion and the call."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, as_scalars
from ._crs import Crs
from ._library import lib
from ._operands import Operands

_ONE = abi.mps_coefficient(1)
_ZERO = abi.mps_coefficient(0)
TRANSPOSING_OPS = (abi.MPS_OP_TRANSPOSE, abi.MPS_OP_ADJOINT)


def as_operand(name: str, data: ArrayLike, members: int, rows: int) -> Array:
    """`data` as (S, rows) or (S, rows, k), for a matrix of `members` members."""
    array = as_scalars(name, data)
    given = array.shape
    if len(given) == 1:
        array = array[None]
    if not 1 <= len(given) <= 3 or array.shape[1] != rows:
        raise ValueError(
            f"{name} has shape {given}; expected ({rows},), (S, {rows}) or (S, {rows}, k)"
        )
    count = len(array)
    if count == 0 or (count != members and count != 1 and members != 1):
        raise ValueError(f"{name} has {count} members, but the matrix has {members}")
    return array


def multiply(matrix: Crs, op: int, operand: ArrayLike, out: object = None) -> Any:
    if repeated := matrix.products.repeat(matrix, op, operand, out):
        return repeated[0]
    members, rows, columns = matrix.shape
    if op in TRANSPOSING_OPS:
        rows, columns = columns, rows
    x = as_operand("x", operand, members, columns)
    dtype = np.promote_types(matrix.dtype, x.dtype)
    operands = Operands(matrix.context)
    x_vector = operands.read("x", x, dtype)
    y_vector = operands.write((max(members, len(x)), rows, *x.shape[2:]), dtype, None, out)
    arguments = op, _ONE, x_vector, _ZERO, y_vector, None
    matrix.context.call(lib.mps_crs_apply, matrix.widened(dtype), *arguments)
    y = operands.finish()
    if dtype == matrix.dtype:
        matrix.products.learn(op, operand, out, y, arguments)
    return y
