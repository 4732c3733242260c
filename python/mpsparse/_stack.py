"""Ensembles made from separate matrices: stacked as members, or combined as affine terms."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from ._arrays import as_members
from ._context import context_for
from ._crs import Crs, form_of
from ._library import lib
from ._matrix import CrsMatrix
from ._operands import call_with, placed
from ._sparse import stack_crs


def stack(
    matrices: Iterable[Any],
    device: str | None = None,
    *,
    symmetric: bool = False,
    hermitian: bool = False,
    storage: DTypeLike | None = None,
) -> CrsMatrix:
    """An ensemble with one member for each SciPy sparse matrix or dense array, all of one shape.

    Its pattern is the union of theirs, and its type their promoted one. The options are those of
    `CrsMatrix`.
    """
    form = form_of(symmetric, hermitian)
    return CrsMatrix._of(stack_crs(context_for(device), matrices, form, storage))


def affine(
    terms: Iterable[Any] | CrsMatrix, coefficients: ArrayLike, device: str | None = None
) -> CrsMatrix:
    """The ensemble whose member s is the sum of `coefficients[s, k] * terms[k]`, never expanded.

    Args:
        terms: matrices as for `stack`, or a CrsMatrix whose members they are.
        coefficients: (S, terms), or (terms,) for one member. Real terms may take complex ones.
        device: "cpu", "cuda" or "cuda:N". None follows a CrsMatrix, or else the coefficients.
    """
    array = as_members("coefficients", coefficients, "terms")
    if isinstance(terms, CrsMatrix) and device is None:
        device = terms.device
    context, array = placed(array, device)
    if not isinstance(terms, CrsMatrix) or terms.device != context.name:
        terms = stack(terms, context.name)
    create = partial(Crs, context, lib.mps_crs_create_affine, terms._crs)
    return CrsMatrix._of(call_with(context, "coefficients", array, create))
