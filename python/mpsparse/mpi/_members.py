"""Members across ranks: even shares, the process grid, each rank's GPU, and statistics."""

from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import ArrayLike

from .._arrays import as_count, as_scalars
from .._library import lib as core
from .._operands import Operands, placed
from ._library import lib
from ._ranks import Agreement, check_same, handle_of


class Grid(NamedTuple):
    """Consecutive ranks make a group, which shares out the rows of its members."""

    rows: Any  # this rank's group: for matrices
    members: Any  # the ranks with its place in each group: for statistics


def share(comm: Any, count: int) -> slice:
    """This rank's even share of `count` rows or members. Not collective."""
    run = lib.mps_mpi_share(handle_of(comm), as_count("count", count, 0, 2**63 - 1))
    return slice(run.first, run.first + run.count)


def grid(comm: Any, groups: int) -> Grid:
    """Splits the ranks both ways. One group shares out only rows, and one a rank only members."""
    handle_of(comm)
    with Agreement(comm):
        groups = as_count("groups", groups, 1)
        if comm.size % groups:
            raise ValueError(f"{comm.size} ranks do not make {groups} equal groups")
    check_same(comm, "groups", groups)
    group, place = divmod(comm.rank, comm.size // groups)
    return Grid(comm.Split(group, comm.rank), comm.Split(place, comm.rank))


def place_on_node(comm: Any) -> int:
    node = comm.Split_type(MPI.COMM_TYPE_SHARED)
    place = int(node.rank)
    node.Free()
    return place


def gpu_at(place: int) -> str:
    return f"cuda:{place % max(core.mps_gpu_count(), 1)}"


def device(comm: Any) -> str:
    """The GPU that this rank's place on its node gives it. Ranks share if there are too few."""
    handle_of(comm)
    return gpu_at(place_on_node(comm))


def moments(comm: Any, x: ArrayLike, ddof: int = 0) -> tuple[Any, Any]:
    """The mean and the variance over the members of all ranks, which hold the same rows.

    `x` is (S, n) or (S, n, k) with this rank's members, of which there may be none. The results
    lack the first axis, and are the kind of array that x is.
    """
    handle = handle_of(comm)
    with Agreement(comm) as agreement:
        ddof = as_count("ddof", ddof)
        context, array = placed(as_scalars("x", x), None)
        if array.ndim not in (2, 3):
            raise ValueError(f"x has shape {array.shape}; expected (S, n) or (S, n, k)")
        agreement.dtype, shape = array.dtype, (1, *array.shape[1:])
        mean, variance = Operands(context, x), Operands(context, x)
        views = (
            mean.read("x", array, array.dtype) if len(array) else None,
            ddof,
            mean.write(shape, array.dtype),
            variance.write(shape, np.finfo(array.dtype).dtype),
        )
    context.call(lib.mps_mpi_vector_moments, context.pointer, handle, *views)
    return mean.finish()[0], variance.finish()[0]
