"""Multiples, sums and products of matrices: the result's type, form and members, and the calls."""

from ctypes import addressof

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, DType, as_scalars, check_no_loss
from ._crs import Crs
from ._library import lib
from ._operands import Operands


def as_factor(data: ArrayLike, matrix: Crs) -> Array:
    """A number for all members or one for each, as (1,) or (S,) on the host."""
    factor = np.asarray(as_scalars("the factor", data, beside=matrix.dtype))
    members = matrix.shape[0]
    if factor.ndim > 1 or factor.size == 0 or (factor.size not in (1, members) and members > 1):
        raise ValueError(f"the factor has shape {factor.shape}; expected a number or ({members},)")
    return factor.reshape(-1)


def _inverse_factors(divisor: Array, dtype: DType) -> list[Array]:
    """1 / divisor in the precision of `dtype`, as two factors where one would leave its range."""
    limits = np.finfo(dtype)
    divisor = divisor.astype(np.promote_types(divisor.dtype, limits.dtype))
    size = np.maximum(abs(divisor.real), abs(divisor.imag))
    exponent = np.frexp(size)[1]
    is_extreme = abs(exponent) >= -limits.minexp
    if not is_extreme.any():
        return [1 / divisor]
    power = np.ldexp(np.ones_like(size), np.where(is_extreme, -exponent // 2, 0))
    return [1 / (divisor * power), power]


def scale(matrix: Crs, factor: Array, divides: bool = False) -> None:
    for each in _inverse_factors(factor, matrix.dtype) if divides else [factor]:
        operands = Operands(matrix.context)
        vector = operands.read("the factor", each, matrix.dtype)
        alpha = abi.mps_coefficient(per_member=addressof(vector))
        matrix.context.call(lib.mps_crs_scale, matrix, alpha)
        operands.finish()


def scaled(matrix: Crs, factor: Array, divides: bool = False) -> Crs:
    leaves_form = matrix.form == abi.MPS_FORM_HERMITIAN and factor.dtype.kind == "c"
    result = matrix.convert(
        np.promote_types(matrix.dtype, factor.dtype),
        abi.MPS_FORM_GENERAL if leaves_form else matrix.form,
    )
    if len(factor) > result.shape[0]:
        result = result.gather(np.zeros(len(factor), np.int64))
    scale(result, factor, divides)
    return result


def _check_same_device(a: Crs, b: Crs) -> None:
    if a.context is not b.context:
        raise ValueError(f"one matrix is on {a.context.name}, and the other on {b.context.name}")


def as_addend(source: Crs, target: Crs) -> Crs:
    """`source` in a type and form that can be added into `target`."""
    _check_same_device(source, target)
    check_no_loss("the operand", source.dtype, target.dtype)
    if target.is_halved and source.form != target.form:
        return source.convert(target.dtype, target.form)
    return source if source.dtype == target.dtype else source.convert(target.dtype)


def add_into(target: Crs, source: Crs, alpha: float, beta: float) -> None:
    """target = alpha source + beta target."""
    addend = as_addend(source, target)
    target.context.call(
        lib.mps_crs_add, abi.mps_coefficient(alpha), addend, abi.mps_coefficient(beta), target
    )


def in_common_type(*matrices: Crs) -> list[Crs]:
    for each in matrices:
        _check_same_device(matrices[0], each)
    dtype = np.result_type(*(each.dtype for each in matrices))
    return [each if each.dtype == dtype else each.convert(dtype) for each in matrices]


def matrix_product(a: Crs, b: Crs) -> Crs:
    return Crs(a.context, lib.mps_crs_matmul, *in_common_type(a, b))


def weighted_sum(alpha: float, a: Crs, beta: float, b: Crs) -> Crs:
    a, b = in_common_type(a, b)
    return Crs(
        a.context, lib.mps_crs_sum, abi.mps_coefficient(alpha), a, abi.mps_coefficient(beta), b
    )
