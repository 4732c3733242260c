"""Ensembles made from separate matrices: stacked as members, or combined as affine terms."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _abi as abi
from ._arrays import SCALAR_CODES, Array, as_members, as_scalars, view_of
from ._context import context_for
from ._crs import Crs, crs_options, form_of
from ._graph import Pattern
from ._library import lib
from ._matrix import CrsMatrix


def _as_sparse(name: str, matrix: Any) -> Any:
    """`matrix` in SciPy's CSR, CSC or COO format."""
    from scipy import sparse

    if not sparse.issparse(matrix):
        matrix = as_scalars(name, matrix)
    if matrix.ndim != 2:
        raise ValueError(f"{name} has shape {matrix.shape}; expected a list of matrices")
    if getattr(matrix, "format", None) in ("csr", "csc", "coo"):
        return matrix
    return sparse.coo_array(matrix)


def _pattern_of(matrix: Any) -> Pattern:
    if matrix.format == "coo":
        return Pattern.from_triplets(matrix.row, matrix.col, matrix.shape)
    if matrix.format == "csr":
        return Pattern.from_csr(matrix.indices[: matrix.nnz], matrix.indptr, matrix.shape)
    columns = np.repeat(np.arange(matrix.shape[1], dtype=np.int32), np.diff(matrix.indptr))
    return Pattern.from_triplets(matrix.indices[: matrix.nnz], columns, matrix.shape)


def _take_apart(matrices: Iterable[Any]) -> list[tuple[Pattern, Array]]:
    """Neighbours with equal index arrays share one copy of them."""
    if hasattr(matrices, "tocoo"):
        raise TypeError("expected a list of matrices, not one matrix")
    members: list[tuple[Pattern, Array]] = []
    for number, given in enumerate(matrices):
        name = f"matrix {number}"
        matrix = _as_sparse(name, given)
        pattern = _pattern_of(matrix)
        if members and pattern.equals(members[-1][0]):
            pattern = members[-1][0]
        values = as_scalars(name, matrix.data[: matrix.nnz]).reshape(-1)
        # A generator may change a matrix after it has handed it over.
        values = np.ascontiguousarray(values) if isinstance(matrices, Sequence) else values.copy()
        pattern.check_values(values)
        members.append((pattern, values))
    if not members:
        raise ValueError("no matrix was given, and an ensemble has at least one")
    return members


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
    context, form = context_for(device), form_of(symmetric, hermitian)
    members = _take_apart(matrices)
    options = crs_options(np.result_type(*{values.dtype for _, values in members}), form, storage)
    structs = (abi.mps_host_matrix * len(members))(
        *(
            abi.mps_host_matrix(pattern.struct, SCALAR_CODES[values.dtype], values.ctypes.data)
            for pattern, values in members
        )
    )
    crs = Crs(context, lib.mps_crs_stack, context.pointer, structs, len(members), options)
    return CrsMatrix._of(crs)


def affine(
    terms: Iterable[Any] | CrsMatrix, coefficients: ArrayLike, device: str | None = None
) -> CrsMatrix:
    """The ensemble whose member s is the sum of `coefficients[s, k] * terms[k]`, never expanded.

    Args:
        terms: matrices as for `stack`, or a CrsMatrix whose members they are.
        coefficients: (S, terms), or (terms,) for one member. Real terms may take complex ones.
        device: "cpu", "cuda" or "cuda:N". None follows the terms.
    """
    array = as_members("coefficients", coefficients, "terms")
    if not isinstance(terms, CrsMatrix) or (
        device is not None and context_for(device) is not terms._crs.context
    ):
        terms = stack(terms, device)
    crs = terms._crs
    return CrsMatrix._of(Crs(crs.context, lib.mps_crs_create_affine, crs, view_of(array.T)))
