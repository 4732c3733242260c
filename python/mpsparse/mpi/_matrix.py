"""A matrix whose rows are shared out among ranks, and its products."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .. import _abi as abi
from .._arrays import Array, DType, as_choice, as_indices, as_members
from .._crs import crs_options, form_of
from .._graph import Pattern
from .._operands import Operands, placed
from .._product import TRANSPOSING_OPS, as_operand
from . import _library as mpi_abi
from ._crs import Crs, Graph
from ._library import lib
from ._members import gpu_at, place_on_node
from ._ranks import Agreement, check_same, handle_of

_ONE, _ZERO = abi.mps_coefficient(1), abi.mps_coefficient(0)
_TRANSPORTS = {
    "auto": mpi_abi.MPS_TRANSPORT_AUTO,
    "staged": mpi_abi.MPS_TRANSPORT_STAGED,
    "direct": mpi_abi.MPS_TRANSPORT_DIRECT,
}


class Operator:
    """A distributed matrix as `A.T` or `A.H` shows it: no copy, so it follows A's values."""

    __array_ufunc__ = None

    def __init__(self, crs: Crs, op: int) -> None:
        self._crs, self._op = crs, op

    def _oriented(self, rows: Any, columns: Any) -> tuple[Any, Any]:
        return (columns, rows) if self._op in TRANSPOSING_OPS else (rows, columns)

    @property
    def shape(self) -> tuple[int, int, int]:
        """(members, rows, columns) of the whole."""
        info = self._crs.graph.info()
        return self._crs.shape[0], *self._oriented(info.global_rows, info.global_columns)

    @property
    def dtype(self) -> DType:
        """The type of the arithmetic and of results."""
        return self._crs.dtype

    @property
    def device(self) -> str:
        """Where this rank's values live."""
        return self._crs.context.name

    def matmul(self, x: ArrayLike, out: Any = None) -> Any:
        """This rank's rows of the product, from its rows of x: (m,), (S, m) or (S, m, k)."""
        crs = self._crs
        rows, columns = self._oriented(*crs.shape[1:])
        operands = Operands(crs.context)
        with Agreement(crs.graph.comm) as agreement:
            given = as_operand("x", x, crs.shape[0], columns)
            dtype = agreement.dtype = np.promote_types(crs.dtype, given.dtype)
            shape = max(crs.shape[0], len(given)), rows, *given.shape[2:]
            views = operands.read("x", given, dtype), _ZERO, operands.write(shape, dtype, None, out)
        crs.context.call(lib.mps_mpi_crs_apply, crs.widened(dtype), self._op, _ONE, *views)
        return operands.finish()

    __matmul__ = matmul

    def __len__(self) -> int:
        return self._crs.shape[0]

    def __repr__(self) -> str:
        members, n, m = self.shape
        return (
            f"<mpi.{type(self).__name__}: {members} x ({n} x {m}), {self.dtype}, "
            f"over {self._crs.graph.comm.size} ranks, here on {self.device}>"
        )


class CrsMatrix(Operator):
    """An ensemble made of each rank's rows, in the order of the ranks. A rank may have none.

    Args:
        comm: an mpi4py communicator, which is duplicated.
        values, indptr: as for `mpsparse.CrsMatrix`, for this rank's rows.
        indices: global columns, of up to 64 bits.
        columns: how many rows of x this rank holds in A @ x; by default as many as it has of A.
        device: "cuda" is the GPU that the rank's place on its node gives it. None follows `values`.
        symmetric, hermitian: these need the full pattern.
        transport: how a halo leaves a GPU. "staged" is through pinned memory, "direct" needs a
            CUDA-aware MPI, and "auto" asks MPI.
    """

    def __init__(
        self,
        comm: Any,
        values: ArrayLike,
        indices: ArrayLike,
        indptr: ArrayLike,
        columns: int | None = None,
        device: str | None = None,
        *,
        symmetric: bool = False,
        hermitian: bool = False,
        storage: DTypeLike | None = None,
        transport: str = "auto",
    ) -> None:
        handle_of(comm)
        place = place_on_node(comm)
        with Agreement(comm) as agreement:
            offsets = as_indices("indptr", indptr)
            shape = None if columns is None else (len(offsets) - 1, columns)
            pattern = Pattern.from_csr(indices, offsets, shape)
            context, array = placed(
                as_members("values", values, "nnz"), gpu_at(place) if device == "cuda" else device
            )
            pattern.check_values(array)
            agreement.dtype = array.dtype
            options = crs_options(array.dtype, form_of(symmetric, hermitian), storage)
            way = as_choice("transport", transport, _TRANSPORTS)
        graph = Graph(context, comm, pattern, way)
        crs = Crs(graph, lib.mps_mpi_crs_create, graph, len(array), options)
        crs.change(lib.mps_mpi_crs_set_values, "values", lambda: array)
        super().__init__(crs, abi.MPS_OP_NONE)

    @property
    def T(self) -> Operator:
        """Each member's transpose, for products."""
        return Operator(self._crs, abi.MPS_OP_TRANSPOSE)

    @property
    def H(self) -> Operator:
        """Each member's conjugate transpose, for products."""
        return Operator(self._crs, abi.MPS_OP_ADJOINT)

    @property
    def rows(self) -> slice:
        """This rank's rows among all."""
        info = self._crs.graph.info()
        return slice(info.first_row, info.first_row + info.rows)

    @property
    def columns(self) -> slice:
        """This rank's rows of x in A @ x."""
        info = self._crs.graph.info()
        return slice(info.first_column, info.first_column + info.columns)

    @property
    def ghosts(self) -> Array:
        """The other ranks' columns that this one's rows reach, in increasing order."""
        info = self._crs.graph.info()
        return np.ctypeslib.as_array(info.ghost_columns, (info.ghosts,)).copy()

    @property
    def traffic(self) -> dict[str, int]:
        """This rank's halo `exchanges`, `messages` and `bytes` so far, and its `all_reduces`."""
        traffic = self._crs.graph.info().traffic
        return {name: getattr(traffic, name) for name, _ in traffic._fields_}

    def fetch_ghosts(self, x: ArrayLike) -> Any:
        """The halo exchange alone: the rows of x that `ghosts` names."""
        graph = self._crs.graph
        operands = Operands(graph.context)
        with Agreement(graph.comm):
            given = as_operand("x", x, 1, self._crs.shape[2])
            shape = len(given), graph.info().ghosts, *given.shape[2:]
            views = operands.read("x", given, given.dtype), operands.write(shape, given.dtype)
        graph.context.call(lib.mps_mpi_graph_fetch_ghosts, graph, *views)
        return operands.finish()

    def set_values(self, values: ArrayLike) -> None:
        """Replaces this rank's values, in the constructor's order. One member's broadcast."""
        self._crs.change(
            lib.mps_mpi_crs_set_values, "values", lambda: as_members("values", values, "nnz")
        )

    def set_coefficients(self, coefficients: ArrayLike) -> None:
        """Replaces an affine matrix's coefficients, (S, terms), with the same on every rank."""
        weights = _as_weights(self._crs, coefficients, len(self))
        self._crs.change(lib.mps_mpi_crs_set_coefficients, "coefficients", lambda: weights)


def _as_weights(crs: Crs, coefficients: ArrayLike, members: int = 1) -> Array:
    """Checks that all ranks give equal numbers, once one member's are broadcast to `members`."""
    with Agreement(crs.graph.comm):
        weights = as_members("coefficients", coefficients, "terms")
        numbers = np.array(weights, np.complex128, order="C").view(np.float64)
        numbers = np.where(np.isnan(numbers), np.nan, numbers + 0.0)  # one NaN, and one zero
        if len(numbers) == 1:
            numbers = numbers.repeat(members, 0)
    check_same(crs.graph.comm, "coefficients", (numbers.shape, sha256(numbers.data).digest()))
    return weights


def crs_of(name: str, matrix: object) -> Crs:
    if not isinstance(matrix, CrsMatrix):
        raise TypeError(f"{name} must be an mpsparse.mpi.CrsMatrix, not {type(matrix).__name__}")
    return matrix._crs


def affine(terms: CrsMatrix, coefficients: ArrayLike) -> CrsMatrix:
    """A(s) = sum over k of coefficients[s, k] terms[k]. All ranks give the same coefficients."""
    source = crs_of("terms", terms)
    operands, weights = Operands(source.context), _as_weights(source, coefficients)
    with Agreement(source.graph.comm):
        view = operands.view("coefficients", weights.T)
    matrix = CrsMatrix.__new__(CrsMatrix)
    crs = Crs(source.graph, lib.mps_mpi_crs_create_affine, source, view)
    operands.finish()
    Operator.__init__(matrix, crs, abi.MPS_OP_NONE)
    return matrix
