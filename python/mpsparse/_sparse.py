"""From SciPy's matrices to a C matrix. SciPy is imported only once one is met."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _abi as abi
from ._arrays import SCALAR_CODES, Array, as_scalars
from ._context import Context
from ._crs import Crs, crs_options
from ._graph import Pattern
from ._library import lib


def is_sparse(data: object) -> bool:
    return hasattr(data, "tocoo")


def _as_sparse(name: str, matrix: Any) -> Any:
    """`matrix` in SciPy's CSR, CSC or COO format."""
    from scipy import sparse

    if not is_sparse(matrix):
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


def _fingerprint(matrix: Any) -> tuple[object, ...]:
    """Equal for matrices whose index arrays are. Bytes compare far faster than small arrays do."""
    layout = matrix.format
    i, j = (matrix.row, matrix.col) if layout == "coo" else (matrix.indptr, matrix.indices)
    return layout, matrix.shape, i.dtype, j.dtype, i.tobytes(), j.tobytes()


def _take_apart(matrices: Iterable[Any]) -> list[tuple[Pattern, Array]]:
    """Neighbours with equal index arrays share one copy of them."""
    if is_sparse(matrices):
        raise TypeError("expected a list of matrices, not one matrix")
    members: list[tuple[Pattern, Array]] = []
    known, may_change = None, not isinstance(matrices, Sequence)
    for number, given in enumerate(matrices):
        name = f"matrix {number}"
        matrix = _as_sparse(name, given)
        if (latest := _fingerprint(matrix)) != known:
            known, pattern = latest, _pattern_of(matrix)
        values = as_scalars(name, matrix.data[: matrix.nnz]).reshape(-1)
        # A generator may change a matrix after it has handed it over.
        values = values.copy() if may_change else np.ascontiguousarray(values)
        pattern.check_values(values)
        members.append((pattern, values))
    if not members:
        raise ValueError("no matrix was given, and an ensemble has at least one")
    return members


def stack_crs(
    context: Context,
    matrices: Iterable[Any],
    form: int = abi.MPS_FORM_GENERAL,
    storage: DTypeLike | None = None,
) -> Crs:
    members = _take_apart(matrices)
    options = crs_options(np.result_type(*{values.dtype for _, values in members}), form, storage)
    structs = (abi.mps_host_matrix * len(members))(
        *(
            abi.mps_host_matrix(pattern.struct, SCALAR_CODES[values.dtype], values.ctypes.data)
            for pattern, values in members
        )
    )
    return Crs(context, lib.mps_crs_stack, context.pointer, structs, len(members), options)
