"""A matrix's diagonal, scaling by diagonal matrices, and Dirichlet rows."""

from collections.abc import Callable
from ctypes import addressof
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, as_chosen, as_scalars, broadcast
from ._crs import Crs
from ._library import lib
from ._operands import Operands
from ._product import as_operand


def _as_rows(name: str, data: ArrayLike, matrix: Crs, rows: int) -> Array:
    """`data` as (S, rows), from a number, (rows,), (S, 1) or (S, rows)."""
    array = as_scalars(name, data, beside=matrix.dtype)
    if array.ndim > 2 or (array.ndim > 0 and array.shape[-1] not in (1, rows)):
        raise ValueError(
            f"{name} has shape {array.shape}; expected a number, ({rows},), (S, 1) or (S, {rows})"
        )
    return broadcast(array, (len(array) if array.ndim == 2 else 1, rows))


def get_diagonal(matrix: Crs, like: object) -> Any:
    operands = Operands(matrix.context, like)
    vector = operands.write((matrix.shape[0], min(matrix.shape[1:])), matrix.dtype)
    matrix.context.call(lib.mps_crs_get_diagonal, matrix, vector)
    return operands.finish()


def change_diagonal(matrix: Crs, change: Callable[..., int], data: ArrayLike) -> None:
    diagonal = _as_rows("diagonal", data, matrix, min(matrix.shape[1:]))
    operands = Operands(matrix.context)
    matrix.context.call(change, matrix, operands.read("diagonal", diagonal, matrix.dtype))
    operands.finish()


def scale_sides(matrix: Crs, left: ArrayLike | None, right: ArrayLike | None) -> None:
    rows = None if left is None else _as_rows("left", left, matrix, matrix.shape[1])
    columns = None if right is None else _as_rows("right", right, matrix, matrix.shape[2])
    operands = Operands(matrix.context)
    left_vector = None if rows is None else operands.read("left", rows, matrix.dtype)
    right_vector = None if columns is None else operands.read("right", columns, matrix.dtype)
    # C keeps a triangle only if both sides are one vector in memory.
    if matrix.is_halved and rows is not None and columns is not None:
        right_vector = left_vector if np.array_equal(rows, columns) else right_vector
    matrix.context.call(lib.mps_crs_scale_sides, matrix, left_vector, right_vector)
    operands.finish()


def _as_fixed_values(data: ArrayLike, matrix: Crs, count: int, rhs: Array) -> Array:
    """The values of `count` unknowns, with the axes of `rhs`."""
    if np.ndim(data) == 3 == rhs.ndim:
        return as_operand("values", data, len(rhs), count)
    values = _as_rows("values", data, matrix, count)
    if rhs.ndim == 2:
        return values
    return broadcast(values[..., None], (*values.shape, rhs.shape[2]))


def apply_dirichlet(
    matrix: Crs,
    rows: ArrayLike,
    values: ArrayLike | None,
    rhs: ArrayLike | None,
    keep_symmetry: bool,
) -> Any:
    context = matrix.context
    members, n, _ = matrix.shape
    chosen = as_chosen("row", rows, n)
    conditions = abi.mps_dirichlet(len(chosen), chosen.ctypes.data, keep_symmetry=keep_symmetry)
    if rhs is None:
        if values is not None:
            raise ValueError("values go into the right-hand side, but rhs was not given")
        context.call(lib.mps_crs_apply_dirichlet, matrix, conditions, None)
        return None

    given = as_operand("rhs", rhs, members, n)
    fixed = _as_fixed_values(0 if values is None else values, matrix, len(chosen), given)
    dtype = np.result_type(matrix.dtype, given.dtype, fixed.dtype)
    shape = (max(members, len(given), len(fixed)), *given.shape[1:])
    operands = Operands(context, like=rhs)
    fixed_vector = operands.read("values", fixed, dtype)
    result_vector = operands.write(shape, dtype, start=given)
    with context.lock:
        # A wider right-hand side goes with a wider copy of the matrix.
        partner = matrix if dtype == matrix.dtype else matrix.convert(dtype)
        conditions.values = addressof(fixed_vector)
        context.call(lib.mps_crs_apply_dirichlet, partner, conditions, result_vector)
        if partner is not matrix:
            conditions.values = None
            context.call(lib.mps_crs_apply_dirichlet, matrix, conditions, None)
    return operands.finish()
