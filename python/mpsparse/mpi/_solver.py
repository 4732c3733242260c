"""Krylov solves on a distributed matrix."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from .. import _abi as abi
from .._arrays import DType, as_choice, as_count
from .._callbacks import Callbacks, LinearMap
from .._context import Handle
from .._operands import Operands
from .._options import Tuning, solver_options
from .._request import OPS, REPORTED, solve_request, solved_type
from .._result import SolveError, SolveResult, result_of
from . import _library as mpi_abi
from ._crs import Crs
from ._library import lib
from ._matrix import CrsMatrix, crs_of
from ._ranks import Agreement

if TYPE_CHECKING:
    from typing_extensions import Unpack

_CORRECTIONS = {
    "auto": mpi_abi.MPS_COARSE_AUTO,
    "none": mpi_abi.MPS_COARSE_NONE,
    "additive": mpi_abi.MPS_COARSE_ADDITIVE,
    "balanced": mpi_abi.MPS_COARSE_BALANCED,
}


class Solver:
    """As `mpsparse.Solver`, with "cg", "bicgstab" or "gmres", on each rank's rows of b and x.

    All ranks give the same options, bar `progress`, and get the same result, bar `x`.

    Args:
        precond: "lu" solves each rank's own block exactly. Without a coarse correction "chebyshev"
            is in the whole matrix. Every other preconditioner is that of the own block.
        coarse: the coarse correction: "none", "additive" or "balanced". "auto" is the last for
            "lu", "ilu0" and "amg" on several ranks, and otherwise the first.
        aggregates: the most coarse unknowns a rank; by default 32, but fewer past 64 ranks.
    """

    def __init__(
        self,
        A: CrsMatrix,
        method: str = "auto",
        precond: str | LinearMap = "auto",
        rtol: float | None = None,
        atol: float = 0,
        maxiter: int | None = None,
        *,
        coarse: str = "auto",
        aggregates: int | None = None,
        **tuning: Unpack[Tuning],
    ) -> None:
        crs = self._crs = crs_of("A", A)
        callbacks = self._callbacks = Callbacks(crs.context, len(A))
        self._preconditioner, self._monitor = abi.mps_linear_map(), abi.mps_monitor()
        self._handles: dict[DType, tuple[Crs, Handle]] = {}
        with Agreement(crs.graph.comm):
            factors_blocks = isinstance(precond, str) and precond == "lu"
            self._schwarz = mpi_abi.mps_mpi_schwarz(
                factors_blocks,
                as_choice("coarse", coarse, _CORRECTIONS),
                0 if aggregates is None else as_count("aggregates", aggregates, 1),
            )
            self._options_for = partial(
                solver_options,
                method=method,
                precond="auto" if factors_blocks else precond,
                rtol=rtol,
                atol=atol,
                maxiter=maxiter,
                tuning=tuning,
            )
            self._options_for(crs.dtype)
            if callable(precond):
                self._preconditioner = callbacks.linear_map("precond", precond)
            if tuning.get("progress"):  # a monitor costs an all-reduce an iteration
                self._monitor = callbacks.monitor(tuning["progress"])
        self._handle_for(crs.dtype)

    def _handle_for(self, dtype: DType) -> Handle:
        crs = self._crs.widened(dtype)
        if dtype not in self._handles or self._handles[dtype][0] is not crs:
            options = self._options_for(dtype)
            options.preconditioner, options.monitor = self._preconditioner, self._monitor
            made = Handle(crs.context, lib.mps_mpi_solver_destroy)
            crs.context.call(lib.mps_mpi_solver_create, crs, options, self._schwarz, made)
            self._handles[dtype] = crs, made
        return self._handles[dtype][1]

    def solve(
        self,
        b: ArrayLike,
        x0: ArrayLike | None = None,
        trans: str = "N",
        active: ArrayLike | None = None,
        refresh: bool = True,
        check: bool = True,
        rows: ArrayLike | None = None,
    ) -> SolveResult:
        """As `mpsparse.Solver.solve`. `rows` are chosen among this rank's, from its first."""
        crs, callbacks = self._crs, self._callbacks
        operands, report = Operands(crs.context), abi.mps_solve_report()
        callbacks.begin(trans)
        try:
            with Agreement(crs.graph.comm) as agreement:
                rhs, guess, members, how = solve_request(crs.shape, b, x0, active, refresh, rows)
                how.op = as_choice("trans", trans, OPS)
                dtype = agreement.dtype = solved_type(crs.dtype, rhs, guess)
                shape = members, how.row_count if how.rows else rhs.shape[1], *rhs.shape[2:]
                views = operands.read("b", rhs, dtype), operands.write(shape, dtype, guess)
            arguments = self._handle_for(dtype), *views, how, report
            status = crs.context.call(lib.mps_mpi_solver_solve, *arguments, allowed=REPORTED)
        finally:
            callbacks.is_solving = False
        is_cancelled = status == abi.MPS_ERROR_CANCELLED
        with Agreement(crs.graph.comm):  # on the exception of any rank's callback
            callbacks.finish(not is_cancelled)
        result = result_of(operands.finish(), report, is_cancelled)
        if self._schwarz.factors_blocks:
            result.precond = "lu"
        if check and report.failed:
            raise SolveError(result)
        return result


def solve(
    A: CrsMatrix,
    b: ArrayLike,
    method: str = "auto",
    precond: str | LinearMap = "auto",
    rtol: float | None = None,
    atol: float = 0,
    maxiter: int | None = None,
    x0: ArrayLike | None = None,
    check: bool = True,
    rows: ArrayLike | None = None,
    *,
    coarse: str = "auto",
    aggregates: int | None = None,
    **tuning: Unpack[Tuning],
) -> SolveResult:
    """Solves A x = b once. `Solver` and its `solve` describe the arguments."""
    solver = Solver(
        A, method, precond, rtol, atol, maxiter, coarse=coarse, aggregates=aggregates, **tuning
    )
    return solver.solve(b, x0, check=check, rows=rows)
