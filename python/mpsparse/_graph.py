"""Sparsity patterns: from the caller's index arrays to a C graph, and back."""

from collections.abc import Sequence
from ctypes import c_char

import numpy as np
from numpy.typing import ArrayLike

from . import _abi as abi
from ._arrays import Array, as_count, as_indices
from ._context import Context, Handle
from ._library import lib


def _as_shape(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(f"shape is {tuple(shape)}; expected (rows, columns)")
    return as_count("shape[0]", shape[0]), as_count("shape[1]", shape[1])


def _width(indices: Array) -> int:
    return abi.MPS_INDEX_64 if indices.itemsize == 8 else abi.MPS_INDEX_32


class Pattern:
    """Index arrays whose lengths are known to agree. C checks their contents."""

    def __init__(self, shape: tuple[int, int], rows: Array, columns: Array, is_csr: bool) -> None:
        self._arrays = rows, columns
        self.struct = abi.mps_pattern(
            *shape,
            inputs=len(columns),
            row_offsets=rows.ctypes.data if is_csr else None,
            row_indices=None if is_csr else rows.ctypes.data,
            column_indices=columns.ctypes.data,
            row_width=_width(rows),
            column_width=_width(columns),
        )

    @classmethod
    def from_csr(
        cls, indices: ArrayLike, indptr: ArrayLike, shape: Sequence[int] | None
    ) -> "Pattern":
        columns, offsets = as_indices("indices", indices), as_indices("indptr", indptr)
        if len(offsets) == 0:
            raise ValueError("indptr is empty; it has one element more than the matrix has rows")
        n, m = _as_shape((len(offsets) - 1,) * 2 if shape is None else shape)
        if len(offsets) != n + 1:
            raise ValueError(f"indptr has {len(offsets)} elements, but {n} rows need {n + 1}")
        return cls((n, m), offsets, columns, is_csr=True)

    @classmethod
    def from_triplets(cls, rows: ArrayLike, columns: ArrayLike, shape: Sequence[int]) -> "Pattern":
        i, j = as_indices("rows", rows), as_indices("columns", columns)
        if len(i) != len(j):
            raise ValueError(f"there are {len(i)} row indices, but {len(j)} column indices")
        return cls(_as_shape(shape), i, j, is_csr=False)

    def check_values(self, values: Array) -> None:
        if values.shape[-1] != self.struct.inputs:
            raise ValueError(
                f"{values.shape[-1]} values a member were given for {self.struct.inputs} indices"
            )

    def create_graph(self, context: Context) -> Handle:
        graph = Handle(context, lib.mps_graph_destroy)
        try:
            context.call(lib.mps_graph_create, context.pointer, self.struct, graph)
        except ValueError as error:
            text = str(error)
            if self.struct.row_offsets:
                text = text.replace("row_offsets", "indptr").replace("column_indices", "indices")
            raise ValueError(text) from None
        return graph


def read_csr(graph: int) -> tuple[Array, Array]:
    """Immutable copies of a graph's `indptr` and `indices`."""
    csr = lib.mps_graph_get_csr(graph, abi.MPS_SPACE_HOST)
    offsets = (c_char * (8 * (csr.rows + 1))).from_address(csr.row_offsets)
    columns = (c_char * (4 * csr.entries)).from_address(csr.column_indices)
    # Entries are counted in 32 bits, and SciPy copies index arrays whose types differ.
    narrowed = np.frombuffer(offsets, np.int64).astype(np.int32)
    return np.frombuffer(narrowed.tobytes(), np.int32), np.frombuffer(bytes(columns), np.int32)
