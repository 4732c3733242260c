"""The C graph and matrix behind a distributed CrsMatrix."""

from collections.abc import Callable
from typing import Any

from .. import _abi as abi
from .._arrays import SCALAR_CODES, SCALAR_TYPES, Array, DType
from .._context import Context, Handle
from .._graph import Pattern
from .._library import lib as core
from .._operands import Operands
from ._library import lib, mps_mpi_graph_info
from ._ranks import Agreement, handle_of, keep_duplicate


class Graph(Handle):
    def __init__(self, context: Context, comm: Any, pattern: Pattern, transport: int) -> None:
        super().__init__(context, lib.mps_mpi_graph_destroy)
        arguments = context.pointer, handle_of(comm), pattern.struct, transport
        context.call(lib.mps_mpi_graph_create, *arguments, self)
        self.comm = keep_duplicate(self, comm)

    def info(self) -> mps_mpi_graph_info:
        info: mps_mpi_graph_info = lib.mps_mpi_graph_get_info(self)
        return info


class Crs(Handle):
    """The matrix that `create(*arguments, &matrix)` makes. `shape` is that of this rank's part."""

    def __init__(self, graph: Graph, create: Callable[..., int], *arguments: object) -> None:
        super().__init__(graph.context, lib.mps_mpi_crs_destroy)
        self.context.call(create, *arguments, self)
        own = core.mps_crs_get_info(lib.mps_mpi_crs_get_blocks(self).own)
        self.graph = graph
        self.shape: tuple[int, int, int] = own.members, own.rows, own.columns
        self.dtype = SCALAR_TYPES[own.dtype]
        self._storage = own.form, own.float_storage
        self._widened: dict[DType, Crs] = {}

    def widened(self, dtype: DType) -> "Crs":
        """This matrix in a type at least as wide. A copy lasts until the values change."""
        if dtype == self.dtype:
            return self
        if dtype not in self._widened:
            options = abi.mps_crs_options(SCALAR_CODES[dtype], *self._storage)
            self._widened[dtype] = Crs(self.graph, lib.mps_mpi_crs_convert, self, options)
        return self._widened[dtype]

    def change(self, function: Callable[..., int], name: str, array: Callable[[], Array]) -> None:
        """Calls `function(self, view)` on the array, members first, that `array` checks."""
        operands = Operands(self.context)
        with Agreement(self.graph.comm):
            view = operands.view(name, array().T)
        self._widened.clear()
        self.context.call(function, self, view)
        operands.finish()
